/* This header lets a kernel be written once, in C, for the CPU (gcc or clang) and for NVIDIA and
 * AMD GPUs (clang 22). docs/kernels.md is the guide, and has the build commands.
 *
 *   LK_BOUNDED_KERNEL(saxpy, (n), float a, const float *x, float *y, size_t n) {
 *     size_t i = lk_global_id(LK_X);
 *     y[i] += a * x[i];
 *   }
 *
 * A launch runs the kernel once for each work item (CUDA's thread) in a grid of equal groups
 * (CUDA's blocks). An image is one translation unit. Its helpers are ordinary static functions,
 * which may use everything here. Names that end in an underscore are private. */
#ifndef LIGHTER_KERNEL_H
#define LIGHTER_KERNEL_H
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#error "lighter/kernel.h is for kernel sources, which are C"
#endif

#define LK_INLINE_ static inline __attribute__((always_inline, unused))

/* LK_KERNEL(name, parameters...) { body } defines a kernel. It has up to 32 named parameters, and
 * the host passes a struct with the same members in the same order. */
#define LK_KERNEL(...) LK_APPLY_(LK_DEFINE_, (LK_NO_BOUND_), LK_SIGNATURE_(__VA_ARGS__))

/* As LK_KERNEL, for a grid that may be larger than the problem. `bounds` is (x), (x, y) or (x, y,
 * z), where each is an integer expression of the parameters. Only the items whose global ids are
 * below the bounds run. Unlike a test in the body, this never keeps a compiler from vectorising. */
#define LK_BOUNDED_KERNEL(name, bounds, ...) \
  LK_APPLY_(LK_DEFINE_, bounds, LK_SIGNATURE_(name, __VA_ARGS__))

/* Write this before a variable at file scope, so that the host can find the variable by name. Each
 * loaded copy of the image has its own. */
#define LK_GLOBAL __attribute__((visibility("protected"), used))

/* Write this before a variable at any scope to put it in group memory (CUDA's shared memory). Each
 * group has its own copy, which starts uninitialised; the variable may have no initialiser. */
#define LK_GROUP_MEMORY static LK_GROUP_STORAGE_

/* Returns the group memory whose size the launch specified, aligned to 16 bytes. */
LK_INLINE_ void *lk_dynamic_group_memory(void);

enum { LK_X, LK_Y, LK_Z };

LK_INLINE_ size_t lk_local_id(int axis);    /* this item's index in its group */
LK_INLINE_ size_t lk_group_size(int axis);  /* how many items a group has */
LK_INLINE_ size_t lk_group_id(int axis);    /* this group's index in the grid */
LK_INLINE_ size_t lk_group_count(int axis); /* how many groups the grid has */
LK_INLINE_ size_t lk_global_id(int axis);   /* this item's index in the grid */
LK_INLINE_ size_t lk_global_size(int axis) { return lk_group_count(axis) * lk_group_size(axis); }

/* Waits until every item of the group has reached this barrier or has left the kernel. What they
 * wrote before then is visible afterwards. */
LK_INLINE_ void lk_barrier(void);

#include "kernel/parameters.h"

#if defined(__NVPTX__) || defined(__AMDGPU__)
#include "kernel/gpu.h"
#else
#include "kernel/cpu.h"
#endif

/* lk_atomic_add and its relatives, and lk_fence. */
#include "kernel/atomics.h"

#endif
