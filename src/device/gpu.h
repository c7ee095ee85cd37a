/* Defines what all of the device runtime uses: attributes, atomics, and the operations that differ
 * between NVIDIA and AMD beyond what gpuintrin.h hides. It uses CUDA's words for both vendors: a
 * warp is AMD's wavefront, and a block is its work-group. */
#pragma once
#include <gpuintrin.h>
#include <stdbool.h>
#include <stddef.h>

#define LT_INLINE static inline __attribute__((always_inline))
#define LT_ALWAYS_INLINE __attribute__((always_inline))
#define LT_NOINLINE __attribute__((noinline))
#define LT_EXPORT __attribute__((used, visibility("protected")))
#define LT_WEAK __attribute__((weak))
#define LT_UNUSED __attribute__((unused))

/* Puts a variable in shared memory: each block has its own, which starts uninitialised. */
#define LT_SHARED __gpu_local __attribute__((loader_uninitialized))

/* The first two parameters of most __kmpc_ entry points: the construct's source location and the
 * calling thread's global number. */
#define LT_LOC_GTID const void *loc LT_UNUSED, int32_t gtid LT_UNUSED

enum { LT_MAX_THREADS = 1024 };

#define LT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define LT_MAX(a, b) ((a) > (b) ? (a) : (b))

LT_INLINE uint64_t lt_divide_up(uint64_t a, uint64_t b) { return a ? (a - 1) / b + 1 : 0; }
LT_INLINE uint64_t lt_align_up(uint64_t a, uint64_t power) { return (a + power - 1) & -power; }

/* All atomics are relaxed; the fences below order them. LT_CAS is a strong compare-and-swap. */
#define LT_ATOMIC(scope, operation, ...) \
  __scoped_atomic_##operation(__VA_ARGS__, __ATOMIC_RELAXED, __MEMORY_SCOPE_##scope)
#define LT_CAS(scope, address, expected, value) \
  LT_ATOMIC(scope, compare_exchange_n, address, expected, value, false, __ATOMIC_RELAXED)

LT_INLINE uint32_t lt_thread_id(void) { return __gpu_thread_id_x(); }
LT_INLINE uint32_t lt_block_id(void) { return __gpu_block_id_x(); }
LT_INLINE uint64_t lt_clock(void) { return __builtin_readsteadycounter(); }

#ifdef __AMDGPU__

enum { LT_LANES_IN_LOCKSTEP = true };

#define LT_TEAM_FENCE() __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup")
#define LT_DEVICE_FENCE() LT_WIDE_FENCE("agent")
#define LT_SYSTEM_FENCE() LT_WIDE_FENCE("")

/* No fence invalidates the scalar cache, and clang may load through that cache unless it sees a
 * write. The empty asm statement counts as one. */
#define LT_WIDE_FENCE(scope)                         \
  do {                                               \
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, scope); \
    __asm__ volatile("" ::: "memory");               \
  } while (0)

/* Reads one of the kernel's hidden arguments, whose layout is the same in code objects v5 and v6.
 * clang's builtins would tie the runtime to one version. */
#define LT_HIDDEN_ARGUMENT(type, offset) \
  (((const __gpu_constant type *)__builtin_amdgcn_implicitarg_ptr())[(offset) / sizeof(type)])

LT_INLINE uint32_t lt_block_count(void) { return LT_HIDDEN_ARGUMENT(uint32_t, 0); }
LT_INLINE uint32_t lt_block_size(void) { return LT_HIDDEN_ARGUMENT(uint16_t, 12); }
LT_INLINE uint32_t lt_warp_size(void) { return __gpu_num_lanes(); }

/* Returns a number that differs between kernels that run at the same time: here, the address of
 * their arguments. */
LT_INLINE uint64_t lt_launch_number(void) { return (uintptr_t)__builtin_amdgcn_implicitarg_ptr(); }

LT_INLINE void lt_block_barrier(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

LT_INLINE void lt_pause(void) { __gpu_thread_suspend(); }
LT_INLINE void lt_let_lanes_run(void) {} /* the passes make lanes in lockstep take turns */
LT_INLINE void lt_aligned_barrier(void) { lt_block_barrier(); }
LT_INLINE bool lt_try_counted_barrier(uint32_t threads LT_UNUSED) { return false; }

LT_INLINE uint32_t lt_shuffle_down(uint64_t lanes, uint32_t value, uint32_t distance) {
  return __gpu_shuffle_idx_u32(lanes, __gpu_lane_id() + distance, value, lt_warp_size());
}

#else

enum { LT_LANES_IN_LOCKSTEP = false };

/* clang 22 widens each of its portable fences to the whole system, which is far slower. */
#define LT_TEAM_FENCE() __nvvm_membar_cta()
#define LT_DEVICE_FENCE() __nvvm_membar_gl()
#define LT_SYSTEM_FENCE() __nvvm_membar_sys()

LT_INLINE uint32_t lt_block_count(void) { return __gpu_num_blocks_x(); }
LT_INLINE uint32_t lt_block_size(void) { return __gpu_num_threads_x(); }
LT_INLINE uint32_t lt_warp_size(void) { return 32; }

LT_INLINE uint64_t lt_launch_number(void) {
  uint64_t number;
  __asm__("mov.u64 %0, %%gridid;" : "=l"(number));
  return number;
}

/* Pauses a thread that is spinning. clang's own function tests the architecture, and LLVM can crash
 * when it folds that test inside such a loop. */
LT_INLINE void lt_pause(void) { __asm__ volatile("nanosleep.u32 64;" ::: "memory"); }

/* Gives the warp's other lanes a turn. Otherwise only a loop that reads something atomic or
 * volatile does. */
LT_INLINE void lt_let_lanes_run(void) { __asm__ volatile("nanosleep.u32 0;"); }

/* Waits for all threads of the block that have not exited, at whichever barrier instruction each of
 * them is. */
LT_INLINE void lt_block_barrier(void) { __nvvm_barrier_sync(0); }

/* As lt_block_barrier, for when all threads execute the same barrier instruction. */
LT_INLINE void lt_aligned_barrier(void) { __syncthreads(); }

/* Waits for the block's first `threads` threads and returns true, if the hardware has a barrier for
 * that count. Otherwise returns false at once. */
LT_INLINE bool lt_try_counted_barrier(uint32_t threads) {
  if (threads % lt_warp_size())
    return false;
  __nvvm_barrier_sync_cnt(1, threads);
  return true;
}

LT_INLINE uint32_t lt_shuffle_down(uint64_t lanes, uint32_t value, uint32_t distance) {
  return (uint32_t)__nvvm_shfl_sync_down_i32((uint32_t)lanes, (int)value, (int)distance, 31);
}

#endif

/* Returns the mask of the lanes in the caller's warp that are among the block's first `threads`
 * threads. The caller must be one of those threads. */
LT_INLINE uint64_t lt_lanes_among(uint32_t threads) {
  uint32_t lanes = LT_MIN(threads - (lt_thread_id() & -lt_warp_size()), lt_warp_size());
  return UINT64_MAX >> (64 - lanes);
}
