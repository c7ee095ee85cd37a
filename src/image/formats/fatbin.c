/* Reads a fatbin, which is NVIDIA's container of cubins and PTX. The layout was worked out from the
 * output of nvcc. */
#include "image/internal.h"

/* Byte offsets in the two headers. */
enum { FILE_VERSION = 4, FILE_HEADER_SIZE = 6, FILE_MEMBERS_SIZE = 8, FILE_END = 16 };
enum {
  MEMBER_KIND = 0,
  MEMBER_HEADER_SIZE = 4,
  MEMBER_PADDED_SIZE = 8,
  MEMBER_PACKED_SIZE = 16,
  MEMBER_SM = 28,
  MEMBER_FLAGS = 40,
  MEMBER_UNPACKED_SIZE = 56,
  MEMBER_END = 64,
};

enum { KIND_PTX = 1, KIND_CUBIN = 2, KIND_LTO_IR = 8 };
enum { FLAG_LZ4 = 0x2000, FLAG_ZSTD = 0x8000, FLAG_SPECIFIC = 0x100000, FLAG_FAMILY = 0x200000 };

lt_status lt_fatbin_check_member(const struct lt_image *member, struct lt_bytes bytes,
                                 struct lt_image *out) {
  struct lt_image image = {0};
  LT_TRY(lt_image_parse(bytes, NULL, &image));
  const struct lt_target *said = &member->target, *found = &image.target;
  /* The header may be stricter than the code: a cubin does not record the `f` suffix. */
  if (image.format != member->format || found->family != said->family ||
      found->processor != said->processor ||
      (found->variant != LT_SM_PLAIN && found->variant != said->variant))
    return LT_MALFORMED("its header says %s, but it holds %s", lt_image_name(member).text,
                        lt_image_name(&image).text);
  image.target = *said;
  *out = image;
  return NULL;
}

static lt_status describe_packing(struct lt_bytes header, uint64_t flags, struct lt_image *image) {
  size_t packed = lt_bytes_u32(header, MEMBER_PACKED_SIZE);
  size_t unpacked = lt_bytes_u64(header, MEMBER_UNPACKED_SIZE);
  if ((flags & FLAG_LZ4) && (flags & FLAG_ZSTD))
    return LT_MALFORMED("it is marked as both LZ4 and zstd");
  if (packed > image->size)
    return LT_MALFORMED("it has %zu compressed bytes in a payload of %zu", packed, image->size);
  if (lt_max(packed, unpacked) > LT_MAX_UNPACKED_SIZE)
    return LT_MALFORMED("it has %zu bytes, and the limit for a compressed member is %zu",
                        lt_max(packed, unpacked), LT_MAX_UNPACKED_SIZE);
  size_t ratio = flags & FLAG_LZ4 ? LT_MAX_LZ4_RATIO : LT_MAX_ZSTD_RATIO;
  if (unpacked == 0 || unpacked > packed * ratio)
    return LT_MALFORMED("its %zu compressed bytes cannot unpack to %zu", packed, unpacked);
  image->compression = flags & FLAG_LZ4 ? LT_COMPRESSION_LZ4 : LT_COMPRESSION_ZSTD;
  image->size = packed;
  image->unpacked_size = unpacked;
  return NULL;
}

static lt_status add_member(struct lt_collector *collector, struct lt_bytes header,
                            struct lt_bytes payload) {
  unsigned kind = lt_bytes_u16(header, MEMBER_KIND);
  if (kind != KIND_PTX && kind != KIND_CUBIN) {
    if (kind == KIND_LTO_IR)
      lt_collector_skip(collector, "LTO-IR, which has yet to be linked");
    else
      lt_collector_skip(collector, "a fatbin member of kind %u", kind);
    return NULL;
  }
  uint64_t flags = lt_bytes_u64(header, MEMBER_FLAGS);
  struct lt_target target = {.family = LT_FAMILY_NVIDIA,
                             .processor = lt_bytes_u32(header, MEMBER_SM),
                             .variant = flags & FLAG_SPECIFIC ? LT_SM_SPECIFIC
                                        : flags & FLAG_FAMILY ? LT_SM_FAMILY
                                                              : LT_SM_PLAIN};
  if (target.processor < LT_MIN_SM || target.processor > LT_MAX_SM)
    return LT_MALFORMED("its header says sm_%u, which is no GPU", target.processor);

  struct lt_image image =
      lt_image_make(kind == KIND_PTX ? LT_FORMAT_PTX : LT_FORMAT_ELF, target, payload);
  if (flags & (FLAG_LZ4 | FLAG_ZSTD))
    LT_TRY(describe_packing(header, flags, &image));
  else
    LT_TRY(lt_fatbin_check_member(&image, payload, &image));
  return lt_collector_add(collector, &image);
}

/* Reads the member at `*at`, and moves past it. */
static lt_status read_member(struct lt_collector *collector, struct lt_bytes file, size_t *at) {
  LT_TRY(lt_collector_count_member(collector));
  LT_TRY(lt_bytes_require(file, *at, MEMBER_END, "fatbin", "member's header"));
  struct lt_bytes header = lt_bytes_slice(file, *at, MEMBER_END);
  size_t header_size = lt_bytes_u32(header, MEMBER_HEADER_SIZE);
  if (header_size < MEMBER_END)
    return LT_MALFORMED("its header has %zu bytes, not at least %d", header_size, MEMBER_END);
  size_t start = *at + header_size, size = lt_bytes_u64(header, MEMBER_PADDED_SIZE);
  LT_TRY(lt_bytes_require(file, start, size, "fatbin", "member"));
  LT_TRY(add_member(collector, header, lt_bytes_slice(file, start, size)));
  *at = start + size;
  return NULL;
}

lt_status lt_fatbin_parse(struct lt_collector *collector, struct lt_bytes bytes) {
  LT_TRY(lt_bytes_require(bytes, 0, FILE_END, "fatbin", "header"));
  unsigned version = lt_bytes_u16(bytes, FILE_VERSION);
  if (version != 1)
    return LT_MALFORMED("the fatbin has version %u, and only 1 is known", version);
  size_t at = lt_bytes_u16(bytes, FILE_HEADER_SIZE), size = lt_bytes_u64(bytes, FILE_MEMBERS_SIZE);
  if (at < FILE_END)
    return LT_MALFORMED("the fatbin's header has %zu bytes, not at least %d", at, FILE_END);
  LT_TRY(lt_bytes_require(bytes, at, size, "fatbin", "last member"));

  struct lt_bytes file = lt_bytes_slice(bytes, 0, at + size);
  for (unsigned index = 0; at < file.size; index++) {
    lt_status error = read_member(collector, file, &at);
    if (error)
      return lt_error_wrap(error, "fatbin member %u", index);
  }
  return NULL;
}
