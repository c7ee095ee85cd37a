/* Reads LLVM's offload wrapper, either alone or several in a row as in a .llvm.offloading section.
 */
#include "image/internal.h"

/* Byte offsets. HEADER_ENTRIES is the size of the one entry in version 1, and a count in 2. */
enum {
  HEADER_VERSION = 4,
  HEADER_SIZE = 8,
  HEADER_FIRST_ENTRY = 16,
  HEADER_ENTRIES = 24,
  HEADER_END = 32,
};
enum {
  ENTRY_KIND = 0,
  ENTRY_STRINGS = 8,
  ENTRY_STRING_COUNT = 16,
  ENTRY_IMAGE = 24,
  ENTRY_IMAGE_SIZE = 32,
  ENTRY_END = 40,
};
enum { STRING_KEY = 0, STRING_VALUE = 8, STRING_LENGTH = 16, STRING_END_1 = 16, STRING_END_2 = 24 };

/* LLVM sets the kind from a file's extension, so an entry of KIND_NONE can hold anything. */
enum { KIND_NONE = 0, KIND_PTX = 5, KIND_SPIRV = 6 };

struct wrapper {
  struct lt_bytes bytes;
  uint32_t version;
  size_t unclaimed; /* bytes left for images; overlapping ones would multiply the work */
  lt_entry_parser *parse_entry;
};

struct labels {
  struct lt_bytes triple, arch;
};

static lt_status require(struct lt_bytes bytes, uint64_t offset, uint64_t size, const char *part) {
  return lt_bytes_require(bytes, offset, size, "offload wrapper", part);
}

/* Returns the string at the start of the bytes, cut at a length that no key or value of interest
 * reaches. */
static struct lt_bytes short_string(struct lt_bytes bytes) {
  size_t most = lt_min(bytes.size, sizeof(struct lt_name));
  return lt_bytes_slice(bytes, 0, strnlen((const char *)bytes.data, most));
}

static lt_status read_string(const struct wrapper *wrapper, size_t at, struct labels *labels) {
  struct lt_bytes bytes = wrapper->bytes;
  uint64_t key = lt_bytes_u64(bytes, at + STRING_KEY);
  uint64_t value = lt_bytes_u64(bytes, at + STRING_VALUE);
  bool has_length = wrapper->version > 1;
  uint64_t length = has_length ? lt_bytes_u64(bytes, at + STRING_LENGTH) : 1;
  LT_TRY(require(bytes, key, 1, "key"));
  LT_TRY(require(bytes, value, length, "value"));

  struct lt_bytes name = short_string(lt_bytes_from(bytes, key));
  struct lt_bytes text =
      short_string(has_length ? lt_bytes_slice(bytes, value, length) : lt_bytes_from(bytes, value));
  if (lt_bytes_equal(name, "triple"))
    labels->triple = text;
  else if (lt_bytes_equal(name, "arch"))
    labels->arch = text;
  return NULL;
}

static lt_status read_labels(const struct wrapper *wrapper, struct lt_bytes entry,
                             struct labels *labels) {
  uint64_t at = lt_bytes_u64(entry, ENTRY_STRINGS), count = lt_bytes_u64(entry, ENTRY_STRING_COUNT);
  if (count > LT_MAX_WRAPPER_STRINGS)
    return LT_MALFORMED("it has %" PRIu64 " strings, and the limit is %d", count,
                        LT_MAX_WRAPPER_STRINGS);
  size_t stride = wrapper->version == 1 ? STRING_END_1 : STRING_END_2;
  LT_TRY(require(wrapper->bytes, at, count * stride, "string table"));
  for (size_t i = 0; i < count; i++)
    LT_TRY(read_string(wrapper, at + i * stride, labels));
  return NULL;
}

static lt_status read_entry(struct lt_collector *collector, struct wrapper *wrapper,
                            struct lt_bytes entry) {
  LT_TRY(lt_collector_count_member(collector));
  struct labels labels = {lt_bytes_of(""), lt_bytes_of("")};
  LT_TRY(read_labels(wrapper, entry, &labels));
  uint64_t at = lt_bytes_u64(entry, ENTRY_IMAGE), size = lt_bytes_u64(entry, ENTRY_IMAGE_SIZE);
  LT_TRY(require(wrapper->bytes, at, size, "image"));
  if (size > wrapper->unclaimed)
    return LT_MALFORMED("its image overlaps those of earlier entries");
  wrapper->unclaimed -= size;

  struct lt_bytes image = lt_bytes_slice(wrapper->bytes, at, size);
  struct lt_target label = lt_target_from_triple(labels.triple, labels.arch);
  unsigned kind = lt_bytes_u16(entry, ENTRY_KIND);
  if (kind == KIND_SPIRV || lt_bytes_start_with(image, LT_MAGIC_SPIRV))
    lt_collector_skip(collector, "SPIR-V");
  else if (kind > KIND_PTX)
    lt_collector_skip(collector, "a wrapper entry of kind %u", kind);
  else if (labels.triple.size > 0 && label.family == LT_FAMILY_UNKNOWN)
    lt_collector_skip(collector, "code for %s", lt_name_quote(labels.triple).text);
  else if (kind == KIND_NONE && size == 0)
    lt_collector_skip(collector, "an empty wrapper entry");
  else
    return wrapper->parse_entry(collector, image, &label);
  return NULL;
}

static lt_status read_header(struct lt_bytes bytes, struct wrapper *out) {
  LT_TRY(require(bytes, 0, HEADER_END, "header"));
  uint32_t version = lt_bytes_u32(bytes, HEADER_VERSION);
  if (version != 1 && version != 2)
    return LT_MALFORMED("the offload wrapper has version %u, and only 1 and 2 are known", version);
  uint64_t size = lt_bytes_u64(bytes, HEADER_SIZE);
  if (size < HEADER_END)
    return LT_MALFORMED("the offload wrapper gives its size as %" PRIu64 ", less than its header",
                        size);
  LT_TRY(require(bytes, 0, size, "last part"));
  *out = (struct wrapper){
      .bytes = lt_bytes_slice(bytes, 0, size), .version = version, .unclaimed = size};
  return NULL;
}

/* `*index` numbers the entries across all the wrappers in a row. */
static lt_status read_entries(struct lt_collector *collector, struct wrapper *wrapper,
                              unsigned *index) {
  struct lt_bytes bytes = wrapper->bytes;
  uint64_t at = lt_bytes_u64(bytes, HEADER_FIRST_ENTRY);
  uint64_t count = lt_bytes_u64(bytes, HEADER_ENTRIES);
  if (wrapper->version == 1) {
    if (count < ENTRY_END)
      return LT_MALFORMED("the offload wrapper's entry has %" PRIu64 " bytes, not %d", count,
                          ENTRY_END);
    count = 1;
  }
  LT_TRY(require(bytes, at, lt_table_size(count, ENTRY_END), "table of entries"));
  for (size_t i = 0; i < count; i++, ++*index) {
    struct lt_bytes entry = lt_bytes_slice(bytes, at + i * ENTRY_END, ENTRY_END);
    lt_status error = read_entry(collector, wrapper, entry);
    if (error)
      return lt_error_wrap(error, "offload wrapper entry %u", *index);
  }
  return NULL;
}

lt_status lt_wrapper_parse(struct lt_collector *collector, struct lt_bytes bytes,
                           lt_entry_parser *parse_entry) {
  unsigned index = 0;
  for (size_t at = 0; at < bytes.size;) {
    struct lt_bytes rest = lt_bytes_from(bytes, at);
    if (!lt_bytes_start_with(rest, LT_MAGIC_WRAPPER))
      return LT_MALFORMED("what follows the offload wrapper, at byte %zu, is neither padding nor "
                          "another wrapper",
                          at);
    struct wrapper wrapper = {0};
    LT_TRY(read_header(rest, &wrapper));
    wrapper.parse_entry = parse_entry;
    LT_TRY(read_entries(collector, &wrapper, &index));
    at += wrapper.bytes.size;
    while (at < bytes.size && bytes.data[at] == 0)
      at++;
  }
  return NULL;
}
