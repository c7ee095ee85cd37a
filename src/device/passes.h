/* The functions that the passes of src/compiler/passes/teams add calls to. The passes and the
 * runtime always come from one build. */
#pragma once
#include <stdint.h>

struct tgt_kernel_environment;
struct lt_gpu_launch;
struct lt_scope;
struct lt_local;

/* kernel.c. Every thread calls one of these first, and ends if it gets 0. */
#define LT_ENVIRONMENTS const struct tgt_kernel_environment *kernel, struct lt_gpu_launch *launch
int32_t __lighter_start_alone(LT_ENVIRONMENTS);
int32_t __lighter_start_spmd(LT_ENVIRONMENTS);
/* The workers stay in this one, and call `run` for each region, until the main thread is done. */
int32_t __lighter_start_generic(LT_ENVIRONMENTS, void (*run)(uint32_t region));

/* For an SPMD kernel's team code. The last tells the optimiser where the thread stands. */
uint32_t __lighter_thread(void);
void __lighter_team_barrier(void);
void __lighter_assume_team_code(void);

/* Stops the kernel unless all of the region's threads in the caller's wavefront call it at once. */
void __lighter_check_lanes(void);

/* 0 unless the caller is a generic kernel's main thread, outside parallel regions. */
uint32_t __lighter_idle_workers(void);
/* Has them run the region with that number, which is not 0, and waits for them. */
void __lighter_run_on_workers(uint32_t region);

/* parallel.c. All threads that could take part call both. The first gives a number of 0 or more to
 * those that do. Neither waits for the team code or for the region's other threads. */
enum { LT_SCOPE_WORDS = 3 };
int32_t __lighter_parallel_begin(struct lt_scope *outer, int32_t condition, int32_t threads,
                                 int32_t is_strict);
void __lighter_parallel_end(const struct lt_scope *outer);

/* locals.c. Memory that all of a team's threads can reach. Each thread frees its own in the reverse
 * order. The kernel ends with a message if there is none left. */
void *__lighter_allocate_local(uint64_t size);
void __lighter_free_local(void *address, uint64_t size);

/* The same, kept on a list that starts as null. The second gives `own` in a parallel region. */
void *__lighter_push_local(struct lt_local **list, uint64_t size, uint64_t alignment);
void *__lighter_push_team_local(struct lt_local **list, uint64_t size, uint64_t alignment,
                                void *own);
/* For any thread. `spare` is room on its stack, which is used if it is free and large enough. */
void *__lighter_push_thread_local(struct lt_local **list, uint64_t size, uint64_t alignment,
                                  struct lt_local *spare, uint64_t spare_size);
uint64_t __lighter_count_locals(struct lt_local **list);
void __lighter_pop_locals(struct lt_local **list, uint64_t kept);

/* For a team's variables that do not fit in shared memory. A team holds one slot from its start to
 * its end, and waits if none is free. */
struct lt_team_pool {
  char *slots;
  uint32_t *is_taken;
  uint64_t slot_size, slot_count;
};
void *__lighter_claim_slot(const struct lt_team_pool *pool);
void __lighter_release_slot(const struct lt_team_pool *pool, void *slot);
