/* Where each thread stands among OpenMP's constructs. A team is a block.
 *
 * All that the common paths need is one byte for each thread, which only that thread touches. So
 * the optimiser follows it from store to load, and the tests on it fold away. Anything else has a
 * variable of its own, which takes up room only in the kernels that use it. */
#pragma once
#include "device/gpu.h"
#include "device/passes.h"
#include "device/protocol.h"

enum lt_place {
  LT_MAIN,          /* outside parallel regions, on the only thread that runs that code */
  LT_ALL_AS_MAIN,   /* outside parallel regions, where each thread acts as the main one */
  LT_WORKER,        /* in a generic kernel, about to begin a region */
  LT_WHOLE_BLOCK,   /* in a region of all threads */
  LT_PART_OF_BLOCK, /* in a region of the first lt_region_size threads */
  LT_ALONE,         /* in a region of one thread */
  LT_NESTED,        /* at level lt_levels[thread], inside a region of lt_region_size threads */
  LT_NESTED_ALONE,  /* the same inside a region of one thread */
};

enum {
  LT_PLACE = 0x7,
  LT_HAS_TEAM_SETTINGS = 0x8,
  LT_HAS_OWN_SETTINGS = 0x10,
  LT_IN_TASK = 0x20,
  LT_IN_FINAL_TASK = 0x40,
  LT_IN_DOACROSS = 0x80,
};

enum lt_schedule { LT_STATIC = 1, LT_DYNAMIC, LT_GUIDED, LT_AUTO };
#define LT_MONOTONIC 0x80000000u

/* The control variables that a program can set. */
struct lt_settings {
  int32_t chunk;
  uint16_t threads; /* 0 for as many as there are */
  uint8_t allocator;
  uint8_t schedule : 3, is_monotonic : 1, forbids_parallel : 1;
};

extern __gpu_local uint8_t lt_states[LT_MAX_THREADS];
extern __gpu_local uint16_t lt_levels[LT_MAX_THREADS];
extern __gpu_local uint32_t lt_region_size;
extern __gpu_local uint32_t lt_barrier_arrivals;
extern __gpu_local struct lt_settings lt_team_settings, lt_own_settings[LT_MAX_THREADS];

/* Set when the kernel starts. */
extern __gpu_local uint32_t lt_locals_used;
typedef const struct tgt_kernel_environment *lt_kernel_pointer;
extern __gpu_local lt_kernel_pointer lt_kernel;
typedef struct lt_gpu_launch *lt_launch_pointer;
extern __gpu_local lt_launch_pointer lt_launch; /* only if it reduces */

/* False unless the program pulls in settings.c. The link makes a constant of it. Each file has a
 * definition, since a mere reference would pull that file in. */
#ifndef LT_DEFINES_SETTINGS
LT_WEAK const bool lt_program_has_settings = false;
#endif

extern struct tgt_device_environment __omp_rtl_device_environment;

LT_INLINE unsigned lt_state(void) { return lt_states[lt_thread()]; }
LT_INLINE void lt_set_state(unsigned state) { lt_states[lt_thread()] = (uint8_t)state; }
LT_INLINE enum lt_place lt_place(void) { return (enum lt_place)(lt_state() & LT_PLACE); }

LT_INLINE bool lt_is_sequential(void) { return lt_place() <= LT_ALL_AS_MAIN; }

/* Whether the innermost region has other threads. */
LT_INLINE bool lt_has_company(void) {
  return lt_place() == LT_WHOLE_BLOCK || lt_place() == LT_PART_OF_BLOCK;
}

LT_INLINE uint32_t lt_thread_num(void) { return lt_has_company() ? lt_thread() : 0; }

LT_INLINE uint32_t lt_num_threads(void) {
  if (lt_place() == LT_WHOLE_BLOCK)
    return lt_block_size();
  return lt_place() == LT_PART_OF_BLOCK ? lt_region_size : 1;
}

/* A generic kernel's main thread has the last warp to itself. */
LT_INLINE uint32_t lt_workers(void) {
  return lt_block_size() > lt_warp_size() ? lt_block_size() - lt_warp_size() : 0;
}

LT_INLINE struct lt_settings lt_settings(void) {
  if (lt_program_has_settings && lt_state() & LT_HAS_OWN_SETTINGS)
    return lt_own_settings[lt_thread()];
  if (lt_program_has_settings && lt_state() & LT_HAS_TEAM_SETTINGS)
    return lt_team_settings;
  return (struct lt_settings){.chunk = 1, .schedule = LT_STATIC};
}

/* What a thread puts aside while it runs a task or a region. */
struct lt_scope {
  unsigned state;
  struct lt_settings settings;
};

LT_INLINE struct lt_scope lt_scope_save(void) {
  return (struct lt_scope){lt_state(), lt_settings()};
}

LT_INLINE void lt_scope_restore(struct lt_scope scope) {
  lt_set_state(scope.state);
  if (!lt_program_has_settings)
    return;
  if (scope.state & LT_HAS_OWN_SETTINGS)
    lt_own_settings[lt_thread()] = scope.settings;
  else if (scope.state & LT_HAS_TEAM_SETTINGS && (scope.state & LT_PLACE) == LT_MAIN)
    lt_team_settings = scope.settings;
}

/* Call this before a region of part of the block starts. */
LT_INLINE void lt_reset_part_barrier(void) { lt_barrier_arrivals = 0; }

/* Waits for the other threads of the innermost region. */
void lt_barrier(void);
