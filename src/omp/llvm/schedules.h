/* The schedules of flang's loops on the CPU device. This is part of loops.bc, so it is compiled
 * into kernels, and calls OpenMP's routines as their own code does. */
#pragma once
#include <stdbool.h>

#include "device/fortran_loops.h"
#include "omp/cpu/loops.h"

/* NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses) */
struct omp_share __lighter_loop_begin(uint64_t trips, int among);
int __lighter_cancellation(int request, int construct);
int omp_get_cancellation(void);
int omp_get_team_num(void), omp_get_num_teams(void);
int omp_get_thread_num(void), omp_get_num_threads(void);
int __kmpc_global_thread_num(const void *where);
void __kmpc_barrier(const void *where, int thread);
void __kmpc_dispatch_init_8u(const void *where, int thread, int kind, uint64_t lower,
                             uint64_t upper, int64_t step, int64_t chunk);
int __kmpc_dispatch_next_8u(const void *where, int thread, int *has_last, uint64_t *lower,
                            uint64_t *upper, int64_t *step);
void __kmpc_dispatch_fini_8u(const void *where, int thread);

#define OMP_INLINE static inline __attribute__((always_inline))

/* The chunks that one team or thread gets of a static schedule. `next` may reach past `end`. */
struct omp_chunks {
  struct omp_share next;
  uint64_t step, end;
};

/* With a chunk size of 0, each of the `count` teams or threads gets one block. */
OMP_INLINE struct omp_chunks omp_chunks(struct omp_share all, uint64_t chunk, int index,
                                        int count) {
  uint64_t size = all.end - all.first, own = (uint64_t)index, workers = (uint64_t)count;
  if (chunk)
    return (struct omp_chunks){
        {all.first + own * chunk, all.first + (own + 1) * chunk}, workers * chunk, all.end};
  uint64_t each = size / workers, longer = size % workers;
  uint64_t first = all.first + each * own + (own < longer ? own : longer);
  return (struct omp_chunks){{first, first + each + (own < longer)}, size, all.end};
}

OMP_INLINE bool omp_next_chunk(struct omp_chunks *chunks, struct omp_share *out) {
  *out = (struct omp_share){chunks->next.first,
                            chunks->next.end < chunks->end ? chunks->next.end : chunks->end};
  chunks->next =
      (struct omp_share){chunks->next.first + chunks->step, chunks->next.end + chunks->step};
  return out->first < out->end;
}

/* libomp's number for the schedule, or 0 if it is static and the loop is not ordered. */
OMP_INLINE int omp_dispatch_kind(uint8_t clauses, uint64_t chunk) {
  enum { CHUNKS = 33, BLOCKS, DYNAMIC, GUIDED, RUNTIME, ORDERED = 32 };
  int schedule = clauses & LT_LOOP_SCHEDULE;
  int kind = schedule == LT_LOOP_DYNAMIC   ? DYNAMIC
             : schedule == LT_LOOP_GUIDED  ? GUIDED
             : schedule == LT_LOOP_RUNTIME ? RUNTIME
             : chunk || !schedule          ? CHUNKS
                                           : BLOCKS;
  return clauses & LT_LOOP_ORDERED ? kind + ORDERED : kind > BLOCKS ? kind : 0;
}

/* The start of an entry point in loops.c, whose parameters it uses. libomp can reuse the state of a
 * dynamic loop only if every thread has asked for chunks until none was left. So a thread that has
 * left a cancelled loop goes on asking, and a cancelled region starts no such loop. */
#define OMP_RUN_WITH_CLAUSES(among, team_chunk, chunk, type)                                      \
  if (clauses > 1) {                                                                              \
    bool has_teams = (among) & OMP_AMONG_TEAMS, has_threads = (among) & OMP_AMONG_THREADS;        \
    int thread = __kmpc_global_thread_num(where), kind = omp_dispatch_kind(clauses, chunk), last; \
    bool may_cancel = clauses & LT_LOOP_CANCELLABLE && omp_get_cancellation();                    \
    if (kind && __lighter_cancellation(LT_CANCEL_AWAIT_TEAM, LT_CANCEL_PARALLEL))                 \
      return;                                                                                     \
    struct omp_chunks teams =                                                                     \
        omp_chunks((struct omp_share){0, trips}, team_chunk, has_teams ? omp_get_team_num() : 0,  \
                   has_teams ? omp_get_num_teams() : 1);                                          \
    for (struct omp_share team, own; omp_next_chunk(&teams, &team);) {                            \
      struct omp_chunks threads = omp_chunks(team, chunk, has_threads ? omp_get_thread_num() : 0, \
                                             has_threads ? omp_get_num_threads() : 1);            \
      int64_t step;                                                                               \
      bool has_left =                                                                             \
          may_cancel && __lighter_cancellation(LT_CANCEL_BEGIN, LT_CANCEL_WORKSHARING);           \
      if (kind)                                                                                   \
        __kmpc_dispatch_init_8u(where, thread, kind, team.first, team.end - 1, 1,                 \
                                chunk ? (int64_t)chunk : 1);                                      \
      while (kind ? __kmpc_dispatch_next_8u(where, thread, &last, &own.first, &own.end, &step)    \
                  : !has_left && omp_next_chunk(&threads, &own))                                  \
        for (type i = (type)own.first; !has_left && i < (type)(own.end + !!kind); i++) {          \
          body(i, data);                                                                          \
          has_left =                                                                              \
              may_cancel && __lighter_cancellation(LT_CANCEL_HAS_LEFT, LT_CANCEL_WORKSHARING);    \
          if (clauses & LT_LOOP_ORDERED)                                                          \
            __kmpc_dispatch_fini_8u(where, thread);                                               \
        }                                                                                         \
    }                                                                                             \
    if (!has_teams && !(clauses & LT_LOOP_NOWAIT))                                                \
      __kmpc_barrier(where, thread);                                                              \
    return;                                                                                       \
  }
/* NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses) */
