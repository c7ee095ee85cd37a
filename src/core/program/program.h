/* Images loaded on a device, and their kernels and variables. This is the Load stage. Any thread
 * may call. */
#pragma once
#include "core/device/device.h"

/* Front ends read the first group of fields only. */
struct lt_program {
  struct lt_device *device;
  struct lt_image image; /* the program's own copy, or what its bitcode was compiled to */
  struct lt_symbols symbols;

  void *module;
  _Atomic(struct lt_symbol *) *buckets; /* the symbols found so far */
  size_t bucket_count;
  struct lt_list awaiting_destructors;
};

enum lt_symbol_kind { LT_SYMBOL_KERNEL, LT_SYMBOL_VARIABLE };

/* Belongs to its program. */
struct lt_symbol {
  struct lt_program *program;
  enum lt_symbol_kind kind;
  struct lt_kernel_info kernel;
  void *address; /* of a variable, on the device */
  size_t size;
  _Atomic(void *) handle; /* starts as null, and is the front end's to use */
  struct lt_symbol *next;
  char name[];
};

/* The image that fits the device best, or null after appending to `why` (which may be null) the
 * reason for each. Reads no image bytes and opens nothing. */
LT_API const struct lt_image *lt_image_choose(const struct lt_bundle *bundle,
                                              const struct lt_device *device, struct lt_text *why);

/* Makes the checks that lt_program_load makes before it compiles bitcode or opens the device. */
LT_API lt_status lt_program_check(const struct lt_image *image);

/* Loads an image that lt_image_choose gave, opening the device. The bytes are needed only during
 * the call. `imports` are supplied to a CPU image; the list, if any, ends with a null name. */
LT_API lt_status lt_program_load(struct lt_device *device, const struct lt_image *image,
                                 const struct lt_import *imports, struct lt_program **out);

/* Runs a GPU program's constructors and waits for them; a CPU program's ran when it was loaded. Its
 * destructors then run when it is destroyed, or at exit while the driver is still there. */
LT_API lt_status lt_program_construct(struct lt_program *program);

/* Waits for queued work first. The program is gone even if its destructors fail. */
LT_API lt_status lt_program_destroy(struct lt_program *program);

/* The same name and kind give the same object each time. */
LT_API lt_status lt_program_find(struct lt_program *program, const char *name,
                                 enum lt_symbol_kind kind, struct lt_symbol **out);

/* Calls `visit` for each symbol that has been found. */
LT_API void lt_program_visit(struct lt_program *program, void (*visit)(struct lt_symbol *symbol));

/* The group size with which the kernel fills the device best; LT_ERR_UNSUPPORTED if unknown. */
LT_API lt_status lt_kernel_best_group_size(const struct lt_symbol *kernel,
                                           size_t group_memory_per_item, size_t *out);

/* For program.c: runs the destructors, if they are still due. */
lt_status lt_program_run_destructors(struct lt_program *program);
