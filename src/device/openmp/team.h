/* Defines each thread's position among OpenMP's constructs, and the team's state in shared memory.
 * A team is a block. kernel.c defines the variables. Any thread may call the functions here once
 * its kernel has started; they use the caller's state or its team's, and only lt_barrier
 * waits.
 *
 * The common paths need only one byte of state for each thread, which only that thread touches. So
 * the optimiser can follow the byte from store to load, and the tests on it fold away. All other
 * state has a variable of its own, which takes up room only in the kernels that use it. */
#pragma once
#include "device/gpu.h"
#include "device/passes.h"
#include "device/protocol.h"

/* Where a thread is executing. "Team code" is the code outside parallel regions. */
enum lt_context {
  LT_MAIN_THREAD,       /* in team code, which only this thread runs */
  LT_SPMD_TEAM_CODE,    /* in team code that all threads step through */
  LT_WORKER,            /* in a generic kernel, about to begin a region */
  LT_WHOLE_BLOCK,       /* in a region of all threads */
  LT_PART_OF_BLOCK,     /* in a region of the first lt_region_size threads */
  LT_SERIALIZED,        /* in a region of one thread */
  LT_NESTED,            /* at level lt_levels[thread], inside a region of lt_region_size threads */
  LT_NESTED_SERIALIZED, /* nested, inside a region of one thread */
};

/* The bits of a thread's state byte. */
enum {
  LT_CONTEXT_MASK = 0x7,
  LT_HAS_TEAM_ICVS = 0x8,
  LT_HAS_THREAD_ICVS = 0x10,
  LT_IN_TASK = 0x20,
  LT_IN_FINAL_TASK = 0x40,
  LT_IN_DOACROSS = 0x80,
};

enum lt_schedule { LT_STATIC = 1, LT_DYNAMIC, LT_GUIDED, LT_AUTO };
#define LT_MONOTONIC 0x80000000u

/* The internal control variables (ICVs) that a program can set. */
struct lt_icvs {
  int32_t chunk;
  uint16_t threads; /* 0 for all that are available */
  uint8_t allocator;
  uint8_t schedule : 3, is_monotonic : 1, forbids_parallel : 1;
};

extern __gpu_local uint8_t lt_states[LT_MAX_THREADS];
extern __gpu_local uint16_t lt_levels[LT_MAX_THREADS];
extern __gpu_local uint32_t lt_region_size;
/* Counts the warps that have arrived at the software barrier of barrier.c. */
extern __gpu_local uint32_t lt_barrier_arrivals;
extern __gpu_local struct lt_icvs lt_team_icvs, lt_thread_icvs[LT_MAX_THREADS];
/* Describes the loop of dispatch.c that the threads of a region share. */
extern __gpu_local bool lt_is_loop_ordered;

/* These are set when the kernel starts. The passes know lt_kernel and lt_launch by name. */
extern __gpu_local uint32_t lt_locals_used;
typedef const struct tgt_kernel_environment *lt_kernel_pointer;
extern __gpu_local lt_kernel_pointer lt_kernel;
typedef struct lt_gpu_launch *lt_launch_pointer;
extern __gpu_local lt_launch_pointer lt_launch; /* valid only with a teams reduction */

/* False unless the program links icvs.c, whose strong definition wins; the link then folds it as a
 * constant. Every other file has this weak definition, since a mere reference would pull icvs.c out
 * of the archive. */
#ifndef LT_DEFINES_ICV_SETTERS
LT_WEAK const bool lt_program_sets_icvs = false;
#endif

/* A thread's current task has a number, by which it owns nestable locks. The last function must be
 * called as an implicit or explicit task begins, once the outer scope is saved. The passes
 * remove their calls from kernels that have no such lock. */
uint32_t lt_task_number_get(void);
void lt_task_number_set(uint32_t number);
void lt_task_number_renew(void);

extern struct tgt_device_environment __omp_rtl_device_environment;

LT_INLINE unsigned lt_state(void) { return lt_states[lt_thread_id()]; }
LT_INLINE void lt_set_state(unsigned state) { lt_states[lt_thread_id()] = (uint8_t)state; }
LT_INLINE enum lt_context lt_context(void) {
  return (enum lt_context)(lt_state() & LT_CONTEXT_MASK);
}

LT_INLINE bool lt_in_team_code(void) { return lt_context() <= LT_SPMD_TEAM_CODE; }

/* Whether the innermost parallel region has more threads than the caller. */
LT_INLINE bool lt_in_active_region(void) {
  return lt_context() == LT_WHOLE_BLOCK || lt_context() == LT_PART_OF_BLOCK;
}

LT_INLINE uint32_t lt_thread_num(void) { return lt_in_active_region() ? lt_thread_id() : 0; }

LT_INLINE uint32_t lt_num_threads(void) {
  if (lt_context() == LT_WHOLE_BLOCK)
    return lt_block_size();
  return lt_context() == LT_PART_OF_BLOCK ? lt_region_size : 1;
}

/* Returns the number of a generic kernel's workers. Its main thread has the last warp to itself. */
LT_INLINE uint32_t lt_worker_count(void) {
  return lt_block_size() > lt_warp_size() ? lt_block_size() - lt_warp_size() : 0;
}

LT_INLINE struct lt_icvs lt_icvs(void) {
  if (lt_program_sets_icvs && lt_state() & LT_HAS_THREAD_ICVS)
    return lt_thread_icvs[lt_thread_id()];
  if (lt_program_sets_icvs && lt_state() & LT_HAS_TEAM_ICVS)
    return lt_team_icvs;
  return (struct lt_icvs){.chunk = 1, .schedule = LT_STATIC};
}

/* The state that a thread saves while it runs a task or a parallel region. */
struct lt_scope {
  unsigned state;
  struct lt_icvs icvs;
  uint32_t task_number;
};

LT_INLINE struct lt_scope lt_scope_save(void) {
  return (struct lt_scope){lt_state(), lt_icvs(), lt_task_number_get()};
}

LT_INLINE void lt_scope_restore(struct lt_scope scope) {
  lt_task_number_set(scope.task_number);
  lt_set_state(scope.state);
  if (!lt_program_sets_icvs)
    return;
  if (scope.state & LT_HAS_THREAD_ICVS)
    lt_thread_icvs[lt_thread_id()] = scope.icvs;
  else if (scope.state & LT_HAS_TEAM_ICVS && (scope.state & LT_CONTEXT_MASK) == LT_MAIN_THREAD)
    lt_team_icvs = scope.icvs;
}

/* Must be called, and followed by a block barrier, before a region of part of the block starts. */
LT_INLINE void lt_reset_software_barrier(void) { lt_barrier_arrivals = 0; }

/* Waits for the other threads of the innermost parallel region. barrier.c defines it. */
void lt_barrier(void);
