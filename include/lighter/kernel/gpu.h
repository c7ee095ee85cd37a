/* This private part of kernel.h implements kernels on NVIDIA and AMD GPUs. */
#ifndef LIGHTER_KERNEL_GPU_H
#define LIGHTER_KERNEL_GPU_H

/* gpuintrin.h uses the keyword `asm`, which strict ISO modes lack. */
#pragma push_macro("asm")
#undef asm
#define asm __asm__
#include <gpuintrin.h>
#pragma pop_macro("asm")

/* The asm label lets the kernel have a name that C already uses for something else. */
#define LK_DEFINE_(bounds, kernel, count, ...)                                             \
  LK_PROLOGUE_(bounds, kernel, count, __VA_ARGS__);                                        \
  __gpu_kernel void lk_entry_##kernel##_(LK_FORMALS_(kernel, count, __VA_ARGS__)) __asm__( \
      #kernel);                                                                            \
  __gpu_kernel void lk_entry_##kernel##_(LK_FORMALS_(kernel, count, __VA_ARGS__)) {        \
    if (lk_is_within_(LK_CALL_(lk_bounds_##kernel##_, kernel, count, __VA_ARGS__)))        \
      LK_CALL_(lk_body_##kernel##_, kernel, count, __VA_ARGS__);                           \
  }                                                                                        \
  LK_HEADING_(void, body, kernel, count, __VA_ARGS__)

#define LK_FORMALS_(...) LK_DECLARE_(LK_FORMAL_, __VA_ARGS__)

#define LK_GROUP_STORAGE_ __gpu_local __attribute__((loader_uninitialized))

extern __gpu_local unsigned char lk_dynamic_[] __attribute__((aligned(16)));

LK_INLINE_ void *lk_dynamic_group_memory(void) { return (void *)lk_dynamic_; }

LK_INLINE_ size_t lk_local_id(int axis) { return __gpu_thread_id(axis); }
LK_INLINE_ size_t lk_group_size(int axis) { return __gpu_num_threads(axis); }
LK_INLINE_ size_t lk_group_id(int axis) { return __gpu_block_id(axis); }
LK_INLINE_ size_t lk_group_count(int axis) { return __gpu_num_blocks(axis); }

LK_INLINE_ size_t lk_global_id(int axis) {
  return lk_group_id(axis) * lk_group_size(axis) + lk_local_id(axis);
}

LK_INLINE_ _Bool lk_is_below_(int axis, int64_t bound) {
  return (__builtin_constant_p(bound) && bound == LK_NO_BOUND_) ||
         (int64_t)lk_global_id(axis) < bound;
}

LK_INLINE_ _Bool lk_is_within_(struct lk_bounds_ bounds) {
  return lk_is_below_(LK_X, bounds.below[LK_X]) && lk_is_below_(LK_Y, bounds.below[LK_Y]) &&
         lk_is_below_(LK_Z, bounds.below[LK_Z]);
}

LK_INLINE_ void lk_barrier(void) {
#ifdef __AMDGPU__
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"); /* gpuintrin.h fences only afterwards */
  __gpu_sync_threads();
#else
  __nvvm_barrier_sync(
      0); /* gpuintrin.h's barrier needs whole warps, but some items may have left */
#endif
}

#endif
