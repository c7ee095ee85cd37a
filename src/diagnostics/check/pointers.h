/* Finds unmapped pointers: pointers to host memory that reach a kernel, as arguments or inside
 * mapped data. Such a pointer is a mistake only if the kernel dereferences it. A GPU usually shows
 * that by faulting. The CPU device cannot fault on host memory, so there a dry run finds out. The
 * construct's own thread calls these functions. */
#pragma once
#include "diagnostics/check/shadow.h"

enum { LT_MAX_UNMAPPED_POINTERS = 32, LT_SAMPLE_BYTES = 8 };

struct lt_unmapped_pointer {
  const struct lt_map_item *item; /* that is the pointer, or contains it */
  char *value;

  /* For a pointer inside the item's data: where it is stored on the device, and its offset in the
   * item. For a kernel argument: null and 0. */
  char *device_address;
  size_t offset;

  enum { LT_POINTER_USE_UNKNOWN, LT_POINTER_UNUSED, LT_POINTER_USED } use; /* by the dry run */
  bool has_sample;
  char sample[LT_SAMPLE_BYTES]; /* what it pointed to before the kernel ran, to detect a write */
};

/* The pointers of one launch. Any beyond the limit go unchecked. */
struct lt_unmapped_pointers {
  size_t count;
  struct lt_unmapped_pointer list[LT_MAX_UNMAPPED_POINTERS];
};

/* These two take the check's lock, and the construct's queue must be idle. The first fills in
 * `pointers`, which starts as zeros, and may block for a dry run. The second reports the findings;
 * `failure` is the outcome of waiting for the kernel. */
void lt_pointers_before_kernel(const struct lt_construct *construct, struct lt_symbol *kernel,
                               bool arguments_by_address, const struct lt_launch *launch,
                               struct lt_unmapped_pointers *pointers);
void lt_pointers_after_kernel(const struct lt_construct *construct, lt_status failure,
                              struct lt_unmapped_pointers *pointers);

/* Remembers the pointers that a kernel stored in the range, which are valid on the device however
 * much they look like the host's. Call it after a download and before lt_shadow_record_copy, with
 * the check's lock held. */
void lt_pointers_note_download(const struct lt_shadow *shadow, struct lt_range range);
