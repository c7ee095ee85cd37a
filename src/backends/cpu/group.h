/* Runs groups of one launch on one thread.
 *
 * The kernel's own loop runs the items until one reaches a barrier. From then on that item and the
 * group's later ones take turns as fibres. So no kernel has to declare that it has a barrier, and
 * one that has none pays nothing. */
#pragma once
#include <setjmp.h>

#include "backends/backend.h"
#include "backends/cpu/fibre_pool.h"
#include "kernel/cpu_abi.h"

/* What the kernel's entry is given, and how a barrier finds its way back from that. */
struct lt_assignment {
  struct lk_cpu_work work;
  struct lt_runner *runner;
};

/* All fields are private. */
struct lt_runner {
  struct lt_assignment assignment;
  lk_cpu_entry *entry;
  struct lt_crew *crew;
  struct lt_member *running; /* in a ring of the items that have not ended; null until one waits */
  struct lt_member leader;   /* the item on the thread's own stack */
  uint32_t waiting_group[2]; /* its x and y */
  lt_status failure;
  jmp_buf escape;
};

lt_status lt_runner_start(struct lt_runner *runner, lk_cpu_entry *entry,
                          const struct lt_launch *launch);

/* Runs `count` groups, numbered with x fastest. After a failure the runner can only be stopped. */
lt_status lt_runner_run(struct lt_runner *runner, uint64_t first, uint64_t count);

void lt_runner_stop(struct lt_runner *runner);
