/* Shares `distribute` loops among a league's teams, and leaves most other loops to libomp. */
#include "omp/cpu/distribute.h"

#include "omp/cpu/icvs.h"
#include "omp/cpu/serial_teams.h"
#include "omp/tools/events.h"

enum { STATIC_CHUNKS = 33, STATIC = 34, DISTRIBUTE_CHUNKS = 91, DISTRIBUTE = 92 };
enum { MODIFIERS = 3 << 29 };

/* A part of a loop, in iterations: its first chunk, and the distance to its next. */
struct part {
  struct omp_share chunk;
  uint64_t stride;
  bool has_last;
};

static struct part block_of(uint64_t trips, int team, int teams) {
  struct omp_share block = lt_omp_share_of((struct omp_share){0, trips}, team, teams);
  return (struct part){block, trips, block.first < trips && block.end == trips};
}

static struct part chunks_of(uint64_t trips, uint64_t chunk, uint64_t team, uint64_t teams) {
  uint64_t chunks = (trips - 1) / chunk + 1;
  if (team >= chunks)
    return (struct part){{trips, trips}, trips, false};
  return (struct part){{team * chunk, team * chunk + chunk},
                       chunk * lt_min(teams, chunks),
                       (chunks - 1) % teams == team};
}

static bool is_alone(const struct omp_team *team) {
  return team->league->limits_libomp && team->league->thread_limit == 1;
}

/* Returns false for a loop that libomp has to share. It could also share that of a lone thread, but
 * takes much longer, and each of many teams would pay for that. */
static bool find_part(int kind, uint64_t trips, int64_t chunk, struct part *out) {
  const struct omp_team *team = lt_omp_team;
  if (!team)
    return false;
  if (kind == DISTRIBUTE)
    *out = block_of(trips, team->number, team->league->teams);
  else if (kind == DISTRIBUTE_CHUNKS)
    *out = chunks_of(trips, chunk < 1 ? 1 : (uint64_t)chunk, (uint64_t)team->number,
                     (uint64_t)team->league->teams);
  else if (kind == STATIC && is_alone(team))
    *out = block_of(trips, 0, 1);
  else
    return false;
  return true;
}

bool lt_omp_libomp_follows_loops(void) {
  return lt_omp_has_ompt_tool() || lt_omp_initial_icvs()->checks_constructs;
}

/* Compilers number the iterations upwards in steps of 1. For `schedule(static, 1)`, libomp gives a
 * lone thread a stride with which clang's `distribute parallel for` runs only one iteration. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE_STATIC_INIT(suffix, type, step)                                                \
  void lt_omp_for_static_init_##suffix(OMP_STATIC_LOOP(type, step)) {                         \
    int kind = schedule & ~MODIFIERS;                                                         \
    struct omp_serial_worker *worker = lt_omp_serial_worker();                                \
    if (worker)                                                                               \
      lt_omp_serial_begin_loop(worker, kind == DISTRIBUTE || kind == DISTRIBUTE_CHUNKS);      \
    type first = *lower;                                                                      \
    struct part part;                                                                         \
    bool is_found = *upper >= first && increment == 1 &&                                      \
                    find_part(kind, (uint64_t)*upper - (uint64_t)first + 1, chunk, &part);    \
    if (!is_found || (!worker && lt_omp_libomp_follows_loops()))                              \
      lt_libomp_routines()->for_static_init_##suffix(where, thread, schedule, is_last, lower, \
                                                     upper, stride, increment, chunk);        \
    if (is_found) {                                                                           \
      *lower = (type)((uint64_t)first + part.chunk.first);                                    \
      *upper = (type)((uint64_t)first + part.chunk.end - 1);                                  \
      *stride = (step)part.stride;                                                            \
      *is_last = part.has_last;                                                               \
    } else if (kind == STATIC_CHUNKS && chunk == 1 && increment == 1 && *lower == first &&    \
               *upper > first) {                                                              \
      *upper = first;                                                                         \
      *stride = 1;                                                                            \
    }                                                                                         \
  }
/* NOLINTEND(bugprone-macro-parentheses) */
OMP_LOOP_TYPES(DEFINE_STATIC_INIT)
