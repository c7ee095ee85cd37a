/* A program is an image that is loaded on a device, with its kernels and variables. This is the
 * Load stage of docs/architecture.md. Any thread may call, but no other thread may use a program
 * while it is being destroyed. */
#pragma once
#include "core/device/device.h"

/* Front ends may read the first group of fields only. */
struct lt_program {
  struct lt_device *device;
  struct lt_image image; /* the program's own copy, or what its bitcode was compiled to */
  struct lt_symbols symbols;

  void *module;
  _Atomic(struct lt_symbol *) *buckets; /* a hash table of the symbols found so far */
  size_t bucket_count;
  struct lt_list awaiting_destructors; /* links it into constructors.c's list */
};

enum lt_symbol_kind { LT_SYMBOL_KERNEL, LT_SYMBOL_VARIABLE };

/* A symbol belongs to its program, and is freed with it. */
struct lt_symbol {
  struct lt_program *program;
  enum lt_symbol_kind kind;
  struct lt_kernel_info kernel;
  void *address; /* of a variable, on the device */
  size_t size;
  _Atomic(void *) handle; /* starts as null, and belongs to the front end */
  struct lt_symbol *next;
  char name[];
};

/* Returns the bundle's image that fits the device best. If none fits, returns null and appends the
 * reason for each to `why`, which may be null. Reads no image bytes and opens nothing. */
LT_API const struct lt_image *lt_image_choose(const struct lt_bundle *bundle,
                                              const struct lt_device *device, struct lt_text *why);

/* Makes the checks that lt_program_load makes before it compiles bitcode or opens the device. */
LT_API lt_status lt_program_check(const struct lt_image *image);

/* Makes a copy of the image in the form that the device loads, compiling it if it is bitcode.
 * Blocks. The caller frees the copy's bytes. */
lt_status lt_image_prepare(const struct lt_image *image, const struct lt_device *device,
                           struct lt_image *out);

/* Opens the device and loads an image that lt_image_choose returned, compiling it first if it is
 * bitcode. Blocks. The image's bytes are needed only during the call. `imports`, which only a CPU
 * image uses, is null or a list that ends with a null name. The caller destroys the program. After
 * a failure there is no program, though the device may have been opened. */
LT_API lt_status lt_program_load(struct lt_device *device, const struct lt_image *image,
                                 const struct lt_import *imports, struct lt_program **out);

/* For a program on the CPU device: what the loader has added to the addresses in its image. */
static inline uintptr_t lt_program_load_address(const struct lt_program *program) {
  return program->device->backend->load_address(program->module);
}

/* Runs a GPU program's constructors and waits for them; a CPU program's ran when it was loaded. The
 * destructors then run when the program is destroyed, or at exit after the host's last handler.
 * After a failure the program is still loaded, for the caller to destroy, and its destructors will
 * not run. */
LT_API lt_status lt_program_construct(struct lt_program *program);

/* Waits for the work on created queues, runs the destructors, and frees the program and its
 * symbols. The program is freed even if its destructors fail. */
LT_API lt_status lt_program_destroy(struct lt_program *program);

/* Finds a kernel or variable, and returns the same object for the same name and kind each time. The
 * first look-up asks the driver, and may block. An absent name fails with LT_ERR_NOT_FOUND.
 * Failures are not cached. */
LT_API lt_status lt_program_find(struct lt_program *program, const char *name,
                                 enum lt_symbol_kind kind, struct lt_symbol **out);

/* Calls `visit`, with no lock held, for each symbol that lt_program_find has returned. */
LT_API void lt_program_visit(struct lt_program *program, void (*visit)(struct lt_symbol *symbol));

/* Finds the group size that gives the kernel the best occupancy. Fails with LT_ERR_UNSUPPORTED if
 * the backend cannot tell. */
LT_API lt_status lt_kernel_best_group_size(const struct lt_symbol *kernel,
                                           size_t group_memory_per_item, size_t *out);

/* For program.c: runs the destructors and waits, unless the program was never constructed or they
 * have run already. They never run again, even after a failure. */
lt_status lt_program_run_destructors(struct lt_program *program);
