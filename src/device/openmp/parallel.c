/* Parallel regions. Only the outermost has more than one thread. */
#include <gpuintrin.h>

#include "device/openmp/team.h"
#include "device/services/services.h"

LT_INLINE uint32_t choose_size(uint32_t available, bool condition, int32_t asked) {
  struct lt_settings settings = lt_settings();
  if (!condition || settings.forbids_parallel)
    return 1;
  uint32_t wanted = asked > 0 ? (uint32_t)asked : settings.threads;
  return wanted ? LT_MIN(wanted, available) : available;
}

LT_INLINE enum lt_place descend(enum lt_place outer) {
  lt_levels[lt_thread()] = outer >= LT_NESTED ? lt_levels[lt_thread()] + 1 : 2;
  if (outer == LT_WHOLE_BLOCK)
    lt_region_size = lt_block_size();
  return outer == LT_ALONE || outer == LT_NESTED_ALONE ? LT_NESTED_ALONE : LT_NESTED;
}

_Static_assert(sizeof(struct lt_scope) == 4 * LT_SCOPE_WORDS, "as the passes make room for it");

LT_FLATTEN int32_t __lighter_parallel_begin(struct lt_scope *outer, int32_t condition,
                                            int32_t threads, int32_t is_strict) {
  *outer = lt_scope_save();
  enum lt_place from = lt_place(), place;
  uint32_t available = from == LT_ALL_AS_MAIN ? lt_block_size()
                       : from == LT_WORKER    ? lt_workers()
                                              : 1;
  uint32_t size = choose_size(available, condition, threads);
  if (is_strict && condition && threads > (int32_t)size)
    lt_fail("num_threads(strict: %d) cannot be met: the region can have %u", threads, size);

  if (from > LT_WORKER) {
    place = descend(from);
  } else if (from == LT_ALL_AS_MAIN && size == available) {
    place = LT_WHOLE_BLOCK;
  } else if (size == 1) {
    place = LT_ALONE;
  } else {
    place = LT_PART_OF_BLOCK;
    lt_region_size = size;
    if (from == LT_ALL_AS_MAIN) { /* for workers, the main thread has done this */
      lt_reset_part_barrier();
      lt_aligned_barrier();
    }
  }
  lt_set_state((outer->state & (LT_HAS_TEAM_SETTINGS | LT_HAS_OWN_SETTINGS)) | place);
  bool is_left_out = (from == LT_ALL_AS_MAIN || from == LT_WORKER) && place != LT_WHOLE_BLOCK &&
                     lt_thread() >= size;
  return is_left_out ? -1 : (int32_t)lt_thread();
}

LT_FLATTEN void __lighter_parallel_end(const struct lt_scope *outer) { lt_scope_restore(*outer); }

/* The region itself is told its threads as well. */
void __kmpc_push_num_threads(LT_CALLER, int32_t threads LT_UNUSED) {}
void __kmpc_push_proc_bind(LT_CALLER, int32_t binding LT_UNUSED) {}

/* The host has acted on these when it launched the kernel. */
void __kmpc_push_num_teams(LT_CALLER, int32_t teams LT_UNUSED, int32_t threads LT_UNUSED) {}
