/* Distributes a launch's groups over the host's cores, with work stealing. A small launch runs on
 * the calling thread alone, unless timing shows that its kernel is slow. */
#include "backends/cpu/internal.h"

#include <stdalign.h>

#include "backends/cpu/group.h"
#include "base/parallel.h"
#include "base/sync.h"
#include "base/thread.h"

enum {
  MAX_PARTITIONS = 64,
  MAX_BATCHES = 16,            /* of one thread's groups */
  ALWAYS_PARALLEL = 16 * 1024, /* items */
  WORTH_PARALLEL_NS = 8000,
  MAX_SERIAL_NS = 250000, /* longer than a short kernel's first run, with its page faults */
};

/* Each thread starts with its own partition of the groups, so that from launch to launch it meets
 * the same data and finds it in its cache. Then it steals from the other partitions. */
struct partition {
  alignas(64) _Atomic uint64_t next;
  uint64_t end;
};

/* How many groups the launching thread ran itself, and how long they took. */
struct timing {
  uint64_t groups, ns;
};

struct grid {
  lk_cpu_entry *entry;
  const struct lt_launch *launch;
  unsigned partition_count;
  uint64_t min_batch;
  struct timing *timing; /* null if the launch is not timed */
  _Atomic(lt_status) failure;
  struct partition partitions[MAX_PARTITIONS];
};

/* Batches shrink towards the end of a partition: few are needed, yet threads finish together. */
static lt_status run_partition(const struct grid *grid, struct partition *partition,
                               struct lt_runner *runner, uint64_t *done) {
  uint64_t next = atomic_load_explicit(&partition->next, memory_order_relaxed);
  while (next < partition->end) {
    uint64_t left = partition->end - next, count = lt_min(left, lt_max(left / 3, grid->min_batch));
    if (atomic_compare_exchange_weak(&partition->next, &next, next + count)) {
      LT_TRY(lt_runner_run(runner, next, count));
      next += count;
      *done += count;
    }
  }
  return NULL;
}

static void run_partitions(void *argument) {
  struct grid *grid = argument;
  struct lt_runner runner;
  lt_status error = lt_runner_start(&runner, grid->entry, grid->launch);
  if (!error) {
    unsigned home = lt_parallel_worker_index();
    struct timing *timing = home == 0 ? grid->timing : NULL;
    uint64_t start = timing ? lt_clock_now() : 0, done = 0;
    for (unsigned i = 0; !error && i < grid->partition_count; i++)
      error = run_partition(grid, &grid->partitions[(home + i) % grid->partition_count], &runner,
                            &done);
    if (timing && done)
      *timing = (struct timing){done, lt_clock_now() - start};
    lt_runner_stop(&runner);
  }
  if (error)
    atomic_store(&grid->failure, error);
}

static lt_status run_parallel(lk_cpu_entry *entry, const struct lt_launch *launch, uint64_t first,
                              uint64_t end, struct timing *timing) {
  uint64_t count = end - first;
  unsigned width = (unsigned)lt_min(count, lt_thread_cores());
  struct grid grid;
  grid.entry = entry;
  grid.launch = launch;
  grid.timing = timing;
  grid.partition_count = (unsigned)lt_min(width, MAX_PARTITIONS);
  grid.min_batch = lt_divide_up(count, (size_t)width * MAX_BATCHES);
  atomic_init(&grid.failure, NULL);
  for (unsigned i = 0; i < grid.partition_count; i++) {
    atomic_init(&grid.partitions[i].next, first);
    first += (end - first) / (grid.partition_count - i);
    grid.partitions[i].end = first;
  }
  lt_parallel_run(width, run_partitions, &grid);
  return atomic_load(&grid.failure);
}

/* If `timing` is given, it starts as zeros, and the run stops early if the groups prove slow. */
static lt_status run_serial(lk_cpu_entry *entry, const struct lt_launch *launch, uint64_t groups,
                            struct timing *timing) {
  struct lt_runner runner;
  LT_TRY(lt_runner_start(&runner, entry, launch));
  lt_status error = timing ? NULL : lt_runner_run(&runner, 0, groups);
  uint64_t start = timing ? lt_clock_now() : 0;
  while (timing && !error && timing->groups < groups && timing->ns < MAX_SERIAL_NS) {
    uint64_t count = lt_min(groups - timing->groups, 7 * timing->groups + 1);
    error = lt_runner_run(&runner, timing->groups, count);
    *timing = (struct timing){timing->groups + count, lt_clock_now() - start};
  }
  lt_runner_stop(&runner);
  return error;
}

/* Moves the number of items from which a kernel's launches run in parallel towards the number that
 * takes one thread WORTH_PARALLEL_NS. One slow run of a short kernel does not move it far. */
static void adapt_threshold(struct lt_cpu_kernel *kernel, unsigned threshold, uint64_t items,
                            uint64_t ns) {
  uint64_t wanted = items * WORTH_PARALLEL_NS / lt_max(ns, 1) + 1;
  if (ns < MAX_SERIAL_NS)
    wanted = lt_max(wanted, threshold / 4);
  wanted = lt_min(wanted, ALWAYS_PARALLEL);
  if (wanted != threshold)
    atomic_store_explicit(&kernel->parallel_from, (unsigned)wanted, memory_order_relaxed);
}

/* A launch of few items may still be a lot of work, which only timing it can show. */
static lt_status run_small(struct lt_cpu_kernel *kernel, const struct lt_launch *launch,
                           uint64_t groups, uint64_t group_size) {
  unsigned threshold = atomic_load_explicit(&kernel->parallel_from, memory_order_relaxed);
  threshold = threshold ? threshold : ALWAYS_PARALLEL;
  struct timing timing = {0};
  if (groups * group_size < threshold)
    LT_TRY(run_serial(kernel->entry, launch, groups, &timing));
  if (timing.groups < groups)
    LT_TRY(run_parallel(kernel->entry, launch, timing.groups, groups, &timing));
  if (timing.groups)
    adapt_threshold(kernel, threshold, timing.groups * group_size, timing.ns);
  return NULL;
}

lt_status lt_cpu_run_grid(struct lt_cpu_kernel *kernel, const struct lt_launch *launch) {
  uint64_t groups = (uint64_t)launch->groups[0] * launch->groups[1] * launch->groups[2];
  uint64_t group_size = (uint64_t)launch->items[0] * launch->items[1] * launch->items[2];
  if (groups == 1 || lt_thread_cores() == 1)
    return run_serial(kernel->entry, launch, groups, NULL);
  if (groups < ALWAYS_PARALLEL && groups * group_size < ALWAYS_PARALLEL)
    return run_small(kernel, launch, groups, group_size);
  return run_parallel(kernel->entry, launch, 0, groups, NULL);
}
