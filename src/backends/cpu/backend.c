/* The CPU backend's table of operations, and its memory. It presents the host's processors as a
 * device that has memory of its own. */
#include "backends/cpu/internal.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/memory_checker.h"
#include "base/process/calls.h"
#include "base/settings.h"

#define HUGE_PAGE (2 * LT_MIB)

enum { WHOLE_VECTORS = 32 }; /* a multiple of this leaves no vector loop a remainder */

static lt_status cpu_start(unsigned *count, struct lt_name *version) {
  uint64_t wanted = lt_settings()->cpu_devices;
  if (wanted == 0)
    return lt_error_with_remedy(lt_fail(LT_ERR_NOT_FOUND, "LIGHTER_CPU_DEVICES is 0"),
                                "unset LIGHTER_CPU_DEVICES");
  *count = wanted == LT_UNSET ? 1 : (unsigned)wanted;
  snprintf(version->text, sizeof version->text, "Lighter %s", LIGHTER_VERSION);
  return NULL;
}

/* A CPU device needs no context. Two such devices differ only in having their own memory pools and
 * their own loaded copies of images. */
static lt_status cpu_open(unsigned index, void **context) {
  (void)index;
  *context = NULL;
  return NULL;
}

/* Returns how far into its huge page the next large block starts.
 *
 * An offset within a huge page is also an offset in physical memory. Arrays that all began at the
 * same offset would collide in the caches, element for element: on Intel's processors, a solver
 * takes half as long again. Successive blocks therefore begin a page apart. None begins at the
 * start of a page, which is 16 bytes before where malloc's large blocks begin, because on AMD's
 * processors a copy between two such blocks runs a quarter slower. */
static size_t next_offset(void) {
  enum { STEP = 4096, STEPS = 32 };
  static atomic_uint blocks;
  return LT_ALIGNMENT + (size_t)STEP * (atomic_fetch_add(&blocks, 1) % STEPS);
}

/* Small blocks have this alignment and large ones never do, which is how cpu_free tells
 * them apart. */
enum { SMALL_ALIGNMENT = 2 * LT_ALIGNMENT };

static lt_status cpu_alloc(void *context, enum lt_memory_kind kind, size_t size, void **address) {
  (void)context, (void)kind;
  /* The offset would hide an access before the block from a memory checker. */
  bool is_large = size >= 2 * HUGE_PAGE && !lt_memory_checker_is_on();
  size_t offset = is_large ? next_offset() : 0;
  void *base;
  if (posix_memalign(&base, is_large ? HUGE_PAGE : SMALL_ALIGNMENT, offset + size) != 0)
    return &lt_no_host_memory;
  if (is_large) /* only a hint, which saves page faults and TLB misses */
    madvise(base, (offset + size) & ~(HUGE_PAGE - 1), MADV_HUGEPAGE);
  *address = (char *)base + offset;
  return NULL;
}

static void cpu_free(void *context, enum lt_memory_kind kind, void *address) {
  (void)context, (void)kind;
  bool is_large = (uintptr_t)address % SMALL_ALIGNMENT != 0;
  free((char *)address - (is_large ? (uintptr_t)address % HUGE_PAGE : 0));
}

static lt_status cpu_launch(void *context, void *stream, struct lt_kernel_info *kernel,
                            const struct lt_launch *launch) {
  (void)context, (void)stream;
  if (!kernel->is_plain_function)
    return lt_cpu_run_grid(kernel->native, launch);
  unsigned calls = lt_call_suspend();
  lt_status error = lt_cpu_call(kernel->native, launch->arguments, launch->arguments_size);
  lt_call_resume(calls);
  return error;
}

/* Chooses the largest group that fits, since each group pays for the set-up of a vector loop. */
static lt_status cpu_best_group_size(void *context, const struct lt_kernel_info *kernel,
                                     size_t group_memory_per_item, size_t *size) {
  (void)context;
  size_t room = LT_CPU_GROUP_MEMORY - kernel->static_group_memory;
  size_t items = kernel->max_group_size;
  if (group_memory_per_item)
    items = lt_min(items, room / group_memory_per_item);
  if (items == 0)
    return lt_fail(LT_ERR_INVALID_SIZE,
                   "one work item's %zu bytes of group memory exceed the %zu that are left",
                   group_memory_per_item, room);
  *size = items < WHOLE_VECTORS ? items : items - items % WHOLE_VECTORS;
  return NULL;
}

const struct lt_backend lt_cpu_backend = {
    .name = "cpu",
    .title = "CPU",
    .vendor = "Lighter",
    .start = cpu_start,
    .describe = lt_cpu_describe,
    .query = lt_cpu_query,
    .open = cpu_open,
    .alloc = cpu_alloc,
    .free = cpu_free,
    .load = lt_cpu_load,
    .unload = lt_cpu_unload,
    .find_kernel = lt_cpu_find_kernel,
    .find_variable = lt_cpu_find_variable,
    .load_address = lt_cpu_load_address,
    .launch = cpu_launch,
    .best_group_size = cpu_best_group_size,
};
