/* Reads what an AMD code object's metadata notes say about its kernels. The rules at the top of
 * image.h hold here too. */
#pragma once
#include "image/image.h"

/* X(name, value kind after "hidden_", bytes): the hidden arguments that a launch adds after the
 * caller's. Hidden arguments that are not listed here are set to zero. */
#define LT_AMD_HIDDEN_ARGUMENTS(X)       \
  X(GROUPS_X, "block_count_x", 4)        \
  X(GROUPS_Y, "block_count_y", 4)        \
  X(GROUPS_Z, "block_count_z", 4)        \
  X(ITEMS_X, "group_size_x", 2)          \
  X(ITEMS_Y, "group_size_y", 2)          \
  X(ITEMS_Z, "group_size_z", 2)          \
  X(DIMENSIONS, "grid_dims", 2)          \
  X(GROUP_MEMORY, "dynamic_lds_size", 4) \
  X(PRIVATE_BASE, "private_base", 4)     \
  X(SHARED_BASE, "shared_base", 4)       \
  X(QUEUE, "queue_ptr", 8)

#define LT_AMD_HIDDEN_ENUMERATOR(name, kind, size) LT_AMD_##name,
enum lt_amd_hidden { LT_AMD_HIDDEN_ARGUMENTS(LT_AMD_HIDDEN_ENUMERATOR) LT_AMD_HIDDEN_COUNT };

#define LT_AMD_ABSENT UINT32_MAX
#define LT_AMD_DESCRIPTOR_SUFFIX ".kd"

struct lt_amd_parameter {
  uint32_t offset, size;
};

/* Every argument lies within `arguments_size`, and the caller's are sorted by offset. */
struct lt_amd_kernel {
  const char *name; /* in the image; not terminated, and without the descriptor's suffix */
  size_t name_length;
  uint32_t arguments_size, arguments_alignment;
  uint32_t max_group_size;
  uint32_t required_items[3]; /* the one shape of group that it was compiled for, or zeros */
  bool has_dynamic_stack;
  uint32_t hidden[LT_AMD_HIDDEN_COUNT]; /* offsets, or LT_AMD_ABSENT */
  uint32_t parameter_count;
  struct lt_amd_parameter *parameters;
};

/* Immutable once read. It borrows the image's bytes. */
struct lt_amd_kernels {
  struct lt_amd_kernel *all;
  size_t count;
};

/* `image` must be an AMD code object. The caller frees the result with lt_amd_kernels_free. */
lt_status lt_amd_kernels_read(const struct lt_image *image, struct lt_amd_kernels *out);
void lt_amd_kernels_free(struct lt_amd_kernels *kernels);

/* Returns null if there is no such kernel. Takes logarithmic time. */
const struct lt_amd_kernel *lt_amd_kernels_find(const struct lt_amd_kernels *kernels,
                                                const char *name);

/* Rewrites the header of a copy of a code object that fits the device, so that it says version 5
 * and the device's own processor. An older loader needs no more, because version 6 adds only
 * generic targets. Returns false, and changes nothing, if it was version 5 already. */
bool lt_amd_relabel(unsigned char *code_object, const struct lt_target *device);
