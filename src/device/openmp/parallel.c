/* Implements the start and end of parallel regions. Only the outermost region can have more than
 * one thread. */
#include <gpuintrin.h>

#include "device/openmp/team.h"
#include "device/services/services.h"

LT_INLINE uint32_t choose_size(uint32_t available, bool condition, int32_t asked) {
  struct lt_icvs icvs = lt_icvs();
  if (!condition || icvs.forbids_parallel)
    return 1;
  uint32_t wanted = asked > 0 ? (uint32_t)asked : icvs.threads;
  return wanted ? LT_MIN(wanted, available) : available;
}

LT_INLINE enum lt_context enter_nested_region(enum lt_context outer) {
  lt_levels[lt_thread_id()] = outer >= LT_NESTED ? lt_levels[lt_thread_id()] + 1 : 2;
  if (outer == LT_WHOLE_BLOCK)
    lt_region_size = lt_block_size();
  return outer == LT_SERIALIZED || outer == LT_NESTED_SERIALIZED ? LT_NESTED_SERIALIZED : LT_NESTED;
}

_Static_assert(sizeof(struct lt_scope) == 4 * LT_SCOPE_WORDS, "as the passes make room for it");

LT_ALWAYS_INLINE int32_t __lighter_parallel_begin(struct lt_scope *outer, int32_t condition,
                                                  int32_t threads, int32_t is_strict) {
  *outer = lt_scope_save();
  lt_task_number_renew();
  enum lt_context from = lt_context(), context;
  uint32_t available = from == LT_SPMD_TEAM_CODE ? lt_block_size()
                       : from == LT_WORKER       ? lt_worker_count()
                                                 : 1;
  uint32_t size = choose_size(available, condition, threads);
  if (is_strict && condition && threads > (int32_t)size)
    lt_fail("num_threads(strict: %d) cannot be met: the region can have %u", threads, size);

  if (from > LT_WORKER) {
    context = enter_nested_region(from);
  } else if (from == LT_SPMD_TEAM_CODE && size == available) {
    context = LT_WHOLE_BLOCK;
  } else if (size == 1) {
    context = LT_SERIALIZED;
  } else {
    context = LT_PART_OF_BLOCK;
    lt_region_size = size;
    if (from == LT_SPMD_TEAM_CODE) { /* for workers, the main thread has done this */
      lt_reset_software_barrier();
      lt_aligned_barrier();
    }
  }
  lt_set_state((outer->state & (LT_HAS_TEAM_ICVS | LT_HAS_THREAD_ICVS)) | context);
  bool is_left_out = (from == LT_SPMD_TEAM_CODE || from == LT_WORKER) &&
                     context != LT_WHOLE_BLOCK && lt_thread_id() >= size;
  return is_left_out ? -1 : (int32_t)lt_thread_id();
}

LT_ALWAYS_INLINE void __lighter_parallel_end(const struct lt_scope *outer) {
  lt_scope_restore(*outer);
}

/* These have nothing to do: the region's own call also carries the number of threads, and binding
 * has no meaning on a GPU. */
void __kmpc_push_num_threads(LT_LOC_GTID, int32_t threads LT_UNUSED) {}
void __kmpc_push_proc_bind(LT_LOC_GTID, int32_t binding LT_UNUSED) {}

/* The host applied these clauses when it launched the kernel. */
void __kmpc_push_num_teams(LT_LOC_GTID, int32_t teams LT_UNUSED, int32_t threads LT_UNUSED) {}
