/* Teams that take turns on a few threads.
 *
 * OpenMP does not promise that teams run at the same time, but programs written for GPUs do make
 * them wait for each other. So while no team of a league finishes, more and more threads are added
 * to start those that have had no turn. */
#pragma once
#include <stdalign.h>
#include <stdatomic.h>

#include "base/list.h"

/* The teams that one thread is meant to run, of which those before `next` have been taken. */
struct omp_team_block {
  alignas(64) atomic_int next;
  int end;
};

struct omp_turns {
  struct omp_team_block *blocks;
  int block_count;
  int most_added;                             /* how many threads may be added */
  void (*run_added)(struct omp_turns *turns); /* takes teams from any block, and runs them */

  /* The rest starts as zeros, and belongs to turns.c. */
  struct lt_list entry;
  int64_t progress;
  unsigned latest_look, idle_looks;
  int added;
  atomic_int running;
};

/* One thread's place: it empties `block`, and then every `step`th block after that. */
struct omp_turn {
  struct omp_turns *turns;
  int block, step;
};

/* Returns the number of the next team for this thread to run, or -1 if there is none. */
static inline int lt_omp_turn_take(struct omp_turn *turn) {
  for (; turn->block < turn->turns->block_count; turn->block += turn->step) {
    struct omp_team_block *block = &turn->turns->blocks[turn->block];
    for (int next = block->next; next < block->end;)
      if (atomic_compare_exchange_weak(&block->next, &next, next + 1))
        return next;
  }
  return -1;
}

/* Lets threads be added. Any thread may call, once. */
void lt_omp_turns_watch(struct omp_turns *turns);

/* Ends that, and blocks until the added threads have finished. */
void lt_omp_turns_finish(struct omp_turns *turns);
