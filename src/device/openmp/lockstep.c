/* Serves the dispatch loops of src/compiler/passes/barriers, in which the lanes of an AMD wavefront
 * take turns so that they can wait for each other. passes.h describes the functions. */
#include <gpuintrin.h>

#include "device/openmp/locks.h"
#include "device/openmp/loops.h"

/* It is weak so that the compiler assumes nothing about a call before the passes have seen it. */
LT_WEAK LT_ALWAYS_INLINE int32_t __lighter_yield(void) { return false; }

/* The pause lets other wavefronts find a lock free. */
LT_ALWAYS_INLINE int32_t __lighter_may_resume(uint32_t round) {
  uint32_t favoured = lt_lock_favoured_lane(round);
  if (favoured >= lt_warp_size())
    return true;
  lt_pause();
  return favoured == __gpu_lane_id();
}

LT_ALWAYS_INLINE int32_t __lighter_is_alone(void) { return !lt_in_active_region(); }

LT_ALWAYS_INLINE int32_t __lighter_is_loop_ordered(void) {
  return lt_loop_threads() > 1 && lt_is_loop_ordered;
}

/* Half of the free stack is left for ordinary calls. This function is not inlined, so that its
 * local lies above the caller's frame. */
LT_NOINLINE uint32_t __lighter_room_for_frames(void) {
#ifdef __AMDGPU__
  enum { STACK_SIZE_WORD = 6 }; /* private_segment_size, in HSA's dispatch packet */
  uint32_t size =
      ((const __gpu_constant uint32_t *)__builtin_amdgcn_dispatch_ptr())[STACK_SIZE_WORD];
  char local;
  uint32_t used = (uint32_t)(uintptr_t)(__gpu_private char *)&local;
  return size > used ? (size - used) / 2 & -16 : 0;
#else
  return 0;
#endif
}

void __lighter_check_frame(int32_t fits) {
  if (!fits)
    lt_fail("recursion in code that has a barrier, takes a lock or polls has filled the "
            "thread's stack; raise LIBOMPTARGET_STACK_SIZE");
}

void __lighter_check_lanes(void) {
  if (lt_in_active_region() && __gpu_lane_mask() != lt_lanes_among(lt_num_threads()))
    lt_fail("the threads of one wavefront came to a barrier in different calls of a function that "
            "is declared with other parameters than it is defined with; make them agree");
}

/* The lanes reconverge after each turn, or the optimiser would send each straight to its own. */
LT_ALWAYS_INLINE void __lighter_call_lane_by_lane(void (*function)(void *, void *), void *first,
                                                  void *second) {
#pragma nounroll
  for (uint32_t lane = 0; lane < lt_warp_size(); lane++) {
    if (__gpu_lane_id() == lane)
      function(first, second);
    __gpu_sync_lane(__gpu_lane_mask());
  }
}
