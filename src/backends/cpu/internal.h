/* Declares what the CPU backend's files share. backends/backend.h has the contract of each
 * operation. Any thread may call. */
#pragma once
#include "backends/backend.h"
#include "kernel/cpu_abi.h"

enum { LT_CPU_MAX_GROUP_SIZE = 1024 };
#define LT_CPU_GROUP_MEMORY (256 * LT_KIB)

/* The `native` of a kernel that is not a plain function. */
struct lt_cpu_kernel {
  lk_cpu_entry *entry;
  atomic_uint parallel_from; /* launches of this many items use several threads; 0 if unknown */
};

lt_status lt_cpu_describe(unsigned index, struct lt_device_info *info);
lt_status lt_cpu_query(unsigned index, void *context, enum lt_query what, uint64_t *value);

lt_status lt_cpu_load(void *context, const struct lt_image *image, void **loaded);
void lt_cpu_unload(void *context, void *loaded);
uintptr_t lt_cpu_load_address(void *module);
lt_status lt_cpu_find_kernel(void *context, void *module, const struct lt_symbols *symbols,
                             const char *name, struct lt_kernel_info *kernel);
lt_status lt_cpu_find_variable(void *context, void *module, const struct lt_symbols *symbols,
                               const char *name, void **address, size_t *size);

/* Loads a new copy of the image with dlopen, and leaves nothing on disk. *memory_file is the open
 * file that it was loaded from, which the caller closes, or -1. A failure leaves nothing open. */
lt_status lt_cpu_open_image(const struct lt_image *image, void **handle, int *memory_file);

/* Rewrites an image that is about to be loaded, so that looking up its thread-local storage
 * preserves the AVX-512 registers. Each thread caches the result of its last lookup, and
 * lt_cpu_forget_thread_locals invalidates all those caches. */
lt_status lt_cpu_guard_thread_locals(const struct lt_image *image);
void lt_cpu_forget_thread_locals(void);

/* Rewrites an image that is about to be loaded, so that the destructors of its static objects run
 * when it is unloaded or, at exit, after the program's handlers. */
lt_status lt_cpu_keep_destructors(const struct lt_image *image);

/* Fills *kernel for the image's function `name`, which was loaded at `function`. */
lt_status lt_cpu_describe_kernel(const struct lt_symbols *symbols, const char *name, void *function,
                                 struct lt_kernel_info *kernel);

/* Runs every group of a launch, and returns when they have ended. After a failure, some groups may
 * have run. */
lt_status lt_cpu_run_grid(struct lt_cpu_kernel *kernel, const struct lt_launch *launch);

/* Calls a plain function with each 8 bytes of `arguments` as one integer parameter. */
lt_status lt_cpu_call(void *function, const void *arguments, size_t size);
