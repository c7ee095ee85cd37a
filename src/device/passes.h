/* Declares the device runtime's functions to which the passes in src/compiler/passes/teams add
 * calls. The passes and the runtime always come from one build, so this is not part of the device
 * protocol.
 *
 * "Team code" is a kernel's code outside parallel regions. In an SPMD kernel all threads step
 * through it. In a generic kernel only the main thread runs it, while the workers wait for
 * regions. */
#pragma once
#include <stdint.h>

struct tgt_kernel_environment;
struct lt_gpu_launch;
struct lt_scope;
struct lt_local;

/* openmp/kernel.c. Every thread of a kernel first calls one of these three, and exits if it returns
 * 0. __lighter_start_alone lets only thread 0 continue. Both environments last for the launch. */
#define LT_ENVIRONMENTS const struct tgt_kernel_environment *kernel, struct lt_gpu_launch *launch
int32_t __lighter_start_alone(LT_ENVIRONMENTS);
int32_t __lighter_start_spmd(LT_ENVIRONMENTS);
/* Workers stay inside this call until the main thread has finished, and call `run` for each
 * region. */
int32_t __lighter_start_generic(LT_ENVIRONMENTS, void (*run)(uint32_t region));

/* For an SPMD kernel's team code. The first returns the thread's number in the block. All threads
 * must call the second at the same instruction. The third stores the thread's state again, so that
 * the optimiser knows that it is in team code. */
uint32_t __lighter_thread(void);
void __lighter_team_barrier(void);
void __lighter_assume_team_code(void);

/* Aborts the kernel unless all of the region's threads in the caller's wavefront call it
 * together. */
void __lighter_check_lanes(void);

/* Returns the number of workers if the caller is a generic kernel's main thread outside parallel
 * regions, and otherwise 0. */
uint32_t __lighter_idle_workers(void);
/* Makes the workers run the region with that number, which is not 0, and waits until they
 * finish. */
void __lighter_run_on_workers(uint32_t region);

/* openmp/parallel.c. All threads that could take part in a region call both functions, with the
 * same `outer`: LT_SCOPE_WORDS 32-bit words of their own, in which the first saves their state. The
 * first returns the thread's number in the block, or -1 if the thread takes no part. Neither
 * provides the barriers between the region and the team code; the caller adds those. */
enum { LT_SCOPE_WORDS = 3 };
int32_t __lighter_parallel_begin(struct lt_scope *outer, int32_t condition, int32_t threads,
                                 int32_t is_strict);
void __lighter_parallel_end(const struct lt_scope *outer);

/* openmp/locals.c. These allocate memory that all of a team's threads can reach, and abort the
 * kernel with a message if none is left. Each thread frees its own allocations, in reverse order
 * and with the same sizes. */
void *__lighter_allocate_local(uint64_t size);
void __lighter_free_local(void *address, uint64_t size);

/* These allocate likewise, and record the block on a list that starts as null. Inside a parallel
 * region, the second allocates nothing and returns `own`. */
void *__lighter_push_local(struct lt_local **list, uint64_t size, uint64_t alignment);
void *__lighter_push_team_local(struct lt_local **list, uint64_t size, uint64_t alignment,
                                void *own);
/* Any thread may call this. `spare` is room on the caller's stack, which is used instead of the
 * heap if it is free and large enough. */
void *__lighter_push_thread_local(struct lt_local **list, uint64_t size, uint64_t alignment,
                                  struct lt_local *spare, uint64_t spare_size);
/* The first returns the list's length. The second frees the newest blocks until `kept` remain. */
uint64_t __lighter_count_locals(struct lt_local **list);
void __lighter_pop_locals(struct lt_local **list, uint64_t kept);

/* A pool in global memory for the team variables that do not fit in shared memory. A team holds one
 * slot from its start to its end. Claiming a slot spins until one is free. */
struct lt_team_pool {
  char *slots;
  uint32_t *is_taken;
  uint64_t slot_size, slot_count;
};
void *__lighter_claim_slot(const struct lt_team_pool *pool);
void __lighter_release_slot(const struct lt_team_pool *pool, void *slot);
