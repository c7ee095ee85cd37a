/* A runner runs groups of one launch on one thread, which alone may use it.
 *
 * The kernel's own loop runs the items until one reaches a barrier. From then on that item and the
 * group's later ones take turns as fibres. So no kernel has to declare that it has a barrier, and
 * one that has none pays nothing. */
#pragma once
#include <setjmp.h>

#include "backends/backend.h"
#include "backends/cpu/fibre_pool.h"
#include "kernel/cpu_abi.h"

/* The kernel's entry gets `work` and passes it to the barrier, which finds the runner from it. */
struct lt_runner_work {
  struct lk_cpu_work work;
  struct lt_runner *runner;
};

/* All fields are private. */
struct lt_runner {
  struct lt_runner_work current;
  lk_cpu_entry *entry;
  struct lt_fibre_pool *pool;
  struct lt_work_item *running;   /* in the ring; null until an item reaches a barrier */
  struct lt_work_item first_item; /* the item on the thread's own stack */
  uint32_t waiting_group[2];      /* the x and y of the group that has reached a barrier */
  lt_status failure;
  jmp_buf escape;
};

/* The launch's arguments must outlive the runner. Nothing is held after a failure. */
lt_status lt_runner_start(struct lt_runner *runner, lk_cpu_entry *entry,
                          const struct lt_launch *launch);

/* Runs `count` groups, numbered with x fastest. After a failure the runner can only be stopped. */
lt_status lt_runner_run(struct lt_runner *runner, uint64_t first, uint64_t count);

/* Releases the runner's group memory and its fibre pool. */
void lt_runner_stop(struct lt_runner *runner);
