/* Parses the MessagePack in a code object's NT_AMDGPU_METADATA notes into a sorted array of
 * kernels, and checks that each kernel's arguments fit in its argument block. */
#include "image/amd_kernels.h"

#include <stdlib.h>

#include "base/array.h"
#include "image/formats/elf_file.h"
#include "image/formats/msgpack.h"

enum { NT_AMDGPU_METADATA = 32 };
static const char owner[] = "AMDGPU";

#define HIDDEN_ROW(name, kind, size) {kind, size},
static const struct {
  char kind[19];
  unsigned char size;
} hidden[] = {LT_AMD_HIDDEN_ARGUMENTS(HIDDEN_ROW)};

typedef lt_status (*field_reader)(struct lt_bytes key, struct lt_bytes *rest, void *subject);

/* Calls `read` for each key of a map. It must remove that key's value from `rest`. */
static lt_status read_map(struct lt_bytes *rest, field_reader read, void *subject) {
  struct lt_msgpack map, key;
  LT_TRY(lt_msgpack_read(rest, LT_MSGPACK_MAP, &map));
  for (uint64_t i = 0; i < map.number; i++) {
    LT_TRY(lt_msgpack_read(rest, LT_MSGPACK_STRING, &key));
    LT_TRY(read(key.text, rest, subject));
  }
  return NULL;
}

static lt_status read_number(struct lt_bytes *rest, uint32_t *out) {
  struct lt_msgpack value;
  LT_TRY(lt_msgpack_read(rest, LT_MSGPACK_UNSIGNED, &value));
  if (value.number > INT32_MAX)
    return LT_MALFORMED("%" PRIu64 " is too large for a size or an offset", value.number);
  *out = (uint32_t)value.number;
  return NULL;
}

struct argument {
  uint32_t offset, size;
  struct lt_msgpack kind;
};

static lt_status read_argument_field(struct lt_bytes key, struct lt_bytes *rest, void *subject) {
  struct argument *argument = subject;
  if (lt_bytes_equal(key, ".offset"))
    return read_number(rest, &argument->offset);
  if (lt_bytes_equal(key, ".size"))
    return read_number(rest, &argument->size);
  if (lt_bytes_equal(key, ".value_kind"))
    return lt_msgpack_read(rest, LT_MSGPACK_STRING, &argument->kind);
  return lt_msgpack_skip(rest);
}

struct partial_kernel {
  struct lt_amd_kernel kernel;
  uint32_t end; /* of the last argument */
};

static lt_status add_argument(struct partial_kernel *partial, const struct argument *argument) {
  struct lt_amd_kernel *kernel = &partial->kernel;
  struct lt_bytes kind = argument->kind.text;
  if (argument->offset == LT_AMD_ABSENT || argument->size == LT_AMD_ABSENT || !kind.size)
    return LT_MALFORMED("an argument lacks its offset, size or kind");
  if (argument->offset < partial->end)
    return LT_MALFORMED("the argument at byte %u overlaps an earlier one", argument->offset);
  partial->end = argument->offset + argument->size;

  if (lt_bytes_skip(&kind, "hidden_")) {
    for (size_t i = 0; i < LT_COUNT(hidden); i++) {
      if (!lt_bytes_equal(kind, hidden[i].kind))
        continue;
      if (argument->size != hidden[i].size)
        return LT_MALFORMED("hidden_%s takes %u bytes", hidden[i].kind, argument->size);
      kernel->hidden[i] = argument->offset;
    }
    return NULL;
  }
  struct lt_amd_parameter *grown =
      lt_array_grow(kernel->parameters, kernel->parameter_count, sizeof *grown);
  if (!grown)
    return &lt_no_host_memory;
  kernel->parameters = grown;
  /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it is full only at a power of two */
  grown[kernel->parameter_count++] = (struct lt_amd_parameter){argument->offset, argument->size};
  return NULL;
}

static lt_status read_kernel_field(struct lt_bytes key, struct lt_bytes *rest, void *subject) {
  struct partial_kernel *partial = subject;
  struct lt_amd_kernel *kernel = &partial->kernel;
  struct lt_msgpack value;
  if (lt_bytes_equal(key, ".kernarg_segment_size"))
    return read_number(rest, &kernel->arguments_size);
  if (lt_bytes_equal(key, ".kernarg_segment_align"))
    return read_number(rest, &kernel->arguments_alignment);
  if (lt_bytes_equal(key, ".max_flat_workgroup_size"))
    return read_number(rest, &kernel->max_group_size);
  if (lt_bytes_equal(key, ".uses_dynamic_stack")) {
    LT_TRY(lt_msgpack_read(rest, LT_MSGPACK_BOOLEAN, &value));
    kernel->has_dynamic_stack = value.number;
  } else if (lt_bytes_equal(key, ".symbol")) {
    LT_TRY(lt_msgpack_read(rest, LT_MSGPACK_STRING, &value));
    if (!lt_bytes_end_with(value.text, LT_AMD_DESCRIPTOR_SUFFIX))
      return LT_MALFORMED("the symbol \"%s\" is no descriptor's", lt_name_quote(value.text).text);
    kernel->name = (const char *)value.text.data;
    kernel->name_length = value.text.size - strlen(LT_AMD_DESCRIPTOR_SUFFIX);
  } else if (lt_bytes_equal(key, ".reqd_workgroup_size")) {
    LT_TRY(lt_msgpack_read(rest, LT_MSGPACK_ARRAY, &value));
    if (value.number != LT_COUNT(kernel->required_items))
      return LT_MALFORMED("a required group size has %" PRIu64 " dimensions", value.number);
    for (size_t axis = 0; axis < LT_COUNT(kernel->required_items); axis++)
      LT_TRY(read_number(rest, &kernel->required_items[axis]));
  } else if (lt_bytes_equal(key, ".args")) {
    LT_TRY(lt_msgpack_read(rest, LT_MSGPACK_ARRAY, &value));
    for (uint64_t i = 0; i < value.number; i++) {
      struct argument argument = {.offset = LT_AMD_ABSENT, .size = LT_AMD_ABSENT};
      LT_TRY(read_map(rest, read_argument_field, &argument));
      LT_TRY(add_argument(partial, &argument));
    }
  } else {
    return lt_msgpack_skip(rest);
  }
  return NULL;
}

static lt_status add_kernel(struct lt_amd_kernels *kernels, const struct partial_kernel *partial) {
  const struct lt_amd_kernel *kernel = &partial->kernel;
  if (!kernel->name || !kernel->max_group_size)
    return LT_MALFORMED("a kernel lacks its symbol or its largest group size");
  if (partial->end > kernel->arguments_size)
    return LT_MALFORMED("a kernel's arguments end at byte %u of %u", partial->end,
                        kernel->arguments_size);
  if (kernel->arguments_alignment & (kernel->arguments_alignment - 1))
    return LT_MALFORMED("%u is not an alignment", kernel->arguments_alignment);
  struct lt_amd_kernel *grown = lt_array_grow(kernels->all, kernels->count, sizeof *grown);
  if (!grown)
    return &lt_no_host_memory;
  kernels->all = grown;
  grown[kernels->count++] = *kernel;
  return NULL;
}

static lt_status read_top_field(struct lt_bytes key, struct lt_bytes *rest, void *kernels) {
  if (!lt_bytes_equal(key, "amdhsa.kernels"))
    return lt_msgpack_skip(rest);
  struct lt_msgpack list;
  LT_TRY(lt_msgpack_read(rest, LT_MSGPACK_ARRAY, &list));
  for (uint64_t i = 0; i < list.number; i++) {
    struct partial_kernel partial = {0};
    memset(partial.kernel.hidden, 0xff, sizeof partial.kernel.hidden);
    lt_status error = read_map(rest, read_kernel_field, &partial);
    if (!error)
      error = add_kernel(kernels, &partial);
    if (error) {
      free(partial.kernel.parameters);
      return error;
    }
  }
  return NULL;
}

/* Linking several objects, or one in several partitions, leaves a note from each. */
static lt_status read_notes(struct lt_bytes notes, struct lt_amd_kernels *kernels) {
  while (notes.size >= sizeof(Elf64_Nhdr)) {
    size_t name_size = lt_bytes_u32(notes, 0), size = lt_bytes_u32(notes, 4);
    size_t start = sizeof(Elf64_Nhdr) + lt_align_up(name_size, 4);
    if (!lt_bytes_hold(notes, start, size))
      return LT_MALFORMED("a note runs past the end of its segment");
    struct lt_bytes contents = lt_bytes_slice(notes, start, size);
    if (lt_bytes_u32(notes, 8) == NT_AMDGPU_METADATA && name_size == sizeof owner &&
        !memcmp(notes.data + sizeof(Elf64_Nhdr), owner, sizeof owner))
      LT_TRY(read_map(&contents, read_top_field, kernels));
    notes = lt_bytes_from(notes, lt_min(start + lt_align_up(size, 4), notes.size));
  }
  return NULL;
}

static lt_status read_segments(const struct lt_elf *elf, struct lt_amd_kernels *kernels) {
  size_t budget = elf->file.size; /* so that segments which overlap cannot multiply the work */
  for (size_t i = 0; i < elf->segment_count; i++) {
    Elf64_Phdr segment = lt_elf_segment(elf, i);
    if (segment.p_type != PT_NOTE)
      continue;
    if (!lt_bytes_hold(elf->file, segment.p_offset, segment.p_filesz) || segment.p_filesz > budget)
      return LT_MALFORMED("its notes do not fit in the file");
    budget -= segment.p_filesz;
    LT_TRY(read_notes(lt_bytes_slice(elf->file, segment.p_offset, segment.p_filesz), kernels));
  }
  return NULL;
}

static int by_name(const void *left, const void *right) {
  const struct lt_amd_kernel *a = left, *b = right;
  if (a->name_length != b->name_length)
    return a->name_length < b->name_length ? -1 : 1;
  return memcmp(a->name, b->name, a->name_length);
}

lt_status lt_amd_kernels_read(const struct lt_image *image, struct lt_amd_kernels *out) {
  struct lt_elf elf;
  LT_TRY(lt_elf_open((struct lt_bytes){image->bytes, image->size}, &elf));
  struct lt_amd_kernels kernels = {0};
  lt_status error = read_segments(&elf, &kernels);
  if (error) {
    lt_amd_kernels_free(&kernels);
    return lt_error_wrap(error, "cannot read the kernels' metadata");
  }
  if (kernels.count)
    qsort(kernels.all, kernels.count, sizeof *kernels.all, by_name);
  *out = kernels;
  return NULL;
}

void lt_amd_kernels_free(struct lt_amd_kernels *kernels) {
  for (size_t i = 0; i < kernels->count; i++)
    free(kernels->all[i].parameters);
  free(kernels->all);
  *kernels = (struct lt_amd_kernels){0};
}

const struct lt_amd_kernel *lt_amd_kernels_find(const struct lt_amd_kernels *kernels,
                                                const char *name) {
  struct lt_amd_kernel wanted = {.name = name, .name_length = strlen(name)};
  return kernels->count ? bsearch(&wanted, kernels->all, kernels->count, sizeof wanted, by_name)
                        : NULL;
}
