/* A module: one library on one device. Its image is loaded when one of its kernels or variables is
 * first used, and each of those is looked up then and not before. Any thread may call.
 *
 * A failure to load is remembered, and later calls return the same error. Whatever the load had
 * allocated stays with the module until that is destroyed. */
#pragma once
#include "core/program/program.h"
#include "omp/common/device.h"
#include "omp/cpu/calls.h"
#include "omp/program/library.h"
#include "omp/program/linking.h"
#include "omp/program/services.h"
#include "omp/tools/events.h"

struct omp_kernel {
  struct lt_once found;
  struct lt_symbol *symbol;
  struct tgt_kernel_environment environment; /* zeros, which mean a bare kernel, if it has none */
  bool has_our_runtime;                      /* that of src/device, not LLVM's */
  struct omp_image_calls calls;              /* on the CPU device */
};

struct omp_module {
  struct omp_library *library;
  struct omp_device *device;
  const struct lt_image *image;
  struct lt_once loaded;
  struct lt_program *program;
  struct omp_linkage linkage; /* used only on the CPU device */
  struct lt_block indirect_table, memory_pool;
  struct omp_services *services; /* null if it needs none */
  bool has_our_runtime, prints;
  struct lt_once sought_destructors; /* for globals.c */
  bool has_destructors;
  struct omp_image_calls calls;
  atomic_bool has_fast_atomics;
  struct omp_image_report report;
  struct omp_kernel kernels[]; /* by the index of the library's entry */
};

static inline struct omp_module *lt_omp_module_providing(const struct omp_link *link) {
  return LT_CONTAINER(link->provider, struct omp_module, linkage);
}

/* Only allocates the module. The library and the image must outlive it. */
lt_status lt_omp_module_create(struct omp_library *library, struct omp_device *device,
                               const struct lt_image *image, struct omp_module **out);

/* Runs the device's destructors and unloads the image. It reads none of the library's memory, which
 * may have been unmapped already. */
void lt_omp_module_destroy(struct omp_module *module);

/* The slow path of lt_omp_module_kernel. */
lt_status lt_omp_module_find_kernel(struct omp_module *module, const struct omp_entry *entry,
                                    const struct omp_kernel **out);

/* Returns the kernel for an entry, which the module owns. It may block to load the image. */
static inline lt_status lt_omp_module_kernel(struct omp_module *module,
                                             const struct omp_entry *entry,
                                             const struct omp_kernel **out) {
  struct omp_kernel *kernel = &module->kernels[entry - module->library->entries];
  if (LT_UNLIKELY(!lt_once_is_done(&kernel->found) || kernel->found.outcome))
    return lt_omp_module_find_kernel(module, entry, out);
  *out = kernel;
  return NULL;
}

/* Call this before each launch while `has_fast_atomics` is set. Once kernels can reach the host's
 * memory, it switches the image to atomics that work there, and blocks for one copy. */
lt_status lt_omp_module_check_atomics(struct omp_module *module);

/* Returns the device's address for a variable, an indirect function or a virtual table. */
lt_status lt_omp_module_address(struct omp_module *module, const struct omp_entry *entry,
                                char **out);
