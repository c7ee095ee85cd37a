/* flang's loops on the CPU device. flang passes each loop to the runtime as a function to call for
 * every iteration. These entry points are in each libomptarget, and also in loops.bc, from which
 * flang inlines them, so that its optimiser sees a plain loop again.
 *
 * flang 22 passes a chunk of 0 whatever the schedule says, and each thread then gets one block.
 * Only `lighter fortran` passes a loop's clauses, and it always uses loops.bc. */
#include "omp/cpu/loops.h"

/* NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses, misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC visibility push(default)

struct omp_share __lighter_loop_begin(uint64_t trips, int among);
void __lighter_loop_end(const void *where, int among);

#ifdef OMP_INLINED_LOOPS
#include "omp/llvm/schedules.h"
#define ENTRY __attribute__((always_inline))
#else
#define OMP_RUN_WITH_CLAUSES(...)
#define ENTRY
#endif

#define LOOP(name, among, team_chunk, chunk, type, ...)                                  \
  ENTRY void name(const void *where, void (*body)(type, void *), void *data, type trips, \
                  __VA_ARGS__, uint8_t clauses) {                                        \
    OMP_RUN_WITH_CLAUSES(among, team_chunk, chunk, type)                                 \
    struct omp_share share = __lighter_loop_begin(trips, among);                         \
    for (type i = (type)share.first; i < (type)share.end; i++)                           \
      body(i, data);                                                                     \
    __lighter_loop_end(where, among);                                                    \
  }

#define LOOPS(size, type)                                                                          \
  LOOP(__kmpc_for_static_loop_##size, OMP_AMONG_THREADS, 0, chunk, type, type threads, type chunk) \
  LOOP(__kmpc_distribute_static_loop_##size, OMP_AMONG_TEAMS, team_chunk, 0, type,                 \
       type team_chunk)                                                                            \
  LOOP(__kmpc_distribute_for_static_loop_##size, OMP_AMONG_TEAMS | OMP_AMONG_THREADS, team_chunk,  \
       chunk, type, type threads, type team_chunk, type chunk)

LOOPS(4u, uint32_t)
LOOPS(8u, uint64_t)
#pragma GCC visibility pop
/* NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses, misc-unused-parameters) */
