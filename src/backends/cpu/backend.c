/* The host's processors as a device with memory of its own. */
#include "backends/cpu/internal.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/settings.h"

#define HUGE_PAGE (2 * LT_MIB)

enum { WHOLE_VECTORS = 32 }; /* items that leave a vector loop no remainder */

static lt_status cpu_start(unsigned *count, struct lt_name *version) {
  uint64_t wanted = lt_settings()->cpu_devices;
  if (wanted == 0)
    return lt_error_with_remedy(lt_fail(LT_ERR_NOT_FOUND, "LIGHTER_CPU_DEVICES is 0"),
                                "unset LIGHTER_CPU_DEVICES");
  *count = wanted == LT_UNSET ? 1 : (unsigned)wanted;
  snprintf(version->text, sizeof version->text, "Lighter %s", LIGHTER_VERSION);
  return NULL;
}

/* What keeps two CPU devices apart is that each has its own pools and its own copies of images. */
static lt_status cpu_open(unsigned index, void **context) {
  (void)index;
  *context = NULL;
  return NULL;
}

/* How far into its huge page the next large block starts.
 *
 * Huge pages keep offsets in physical memory, so arrays that all began at one would collide in the
 * processor's caches, element for element: on Intel's, a solver takes half as long again.
 * Successive blocks therefore begin a page apart. None begins at the start of a page, 16 bytes
 * before a large block of malloc's, because copies between such run a quarter slower on AMD's. */
static size_t next_lead(void) {
  enum { STEP = 4096, STEPS = 32 };
  static atomic_uint turn;
  return LT_ALIGNMENT + (size_t)STEP * (atomic_fetch_add(&turn, 1) % STEPS);
}

/* Small blocks have this alignment and large ones never do, which is how cpu_free tells them. */
enum { SMALL_ALIGNMENT = 2 * LT_ALIGNMENT };

static lt_status cpu_alloc(void *context, enum lt_memory_kind kind, size_t size, void **address) {
  (void)context, (void)kind;
  bool is_large = size >= 2 * HUGE_PAGE;
  size_t lead = is_large ? next_lead() : 0;
  void *base;
  if (posix_memalign(&base, is_large ? HUGE_PAGE : SMALL_ALIGNMENT, lead + size) != 0)
    return &lt_no_host_memory;
  if (is_large) /* only a hint, which saves page faults and TLB misses */
    madvise(base, (lead + size) & ~(HUGE_PAGE - 1), MADV_HUGEPAGE);
  *address = (char *)base + lead;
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
  if (kernel->is_plain_function)
    return lt_cpu_call(kernel->native, launch->arguments, launch->arguments_size);
  return lt_cpu_run_grid(kernel->native, launch);
}

/* The largest that fits, since each group costs a trip through a vector loop's set-up. */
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
    .launch = cpu_launch,
    .best_group_size = cpu_best_group_size,
};
