/* A league of teams on the CPU device. Each team is a call of the team's code on one of libomp's
 * threads, so there can be any number of them, and each begins at nesting level 0 with the device's
 * own control variables. flang writes its kernels as for a GPU, as the code of one team, and the
 * pass "lighter-exact-teams" gives some of clang's the same form. forks.h is for clang's others. */
#pragma once
#include "base/sync.h"
#include "core/queue/queue.h"
#include "omp/cpu/loops.h"
#include "omp/cpu/tasks.h"
#include "omp/cpu/turns.h"
#include "omp/libomp/libomp.h"

struct omp_team;

struct omp_league {
  int teams;
  int workers;        /* how many teams run at once */
  int threads;        /* of a parallel region that asks for no number */
  int thread_limit;   /* of a team, or INT_MAX */
  bool may_grow;      /* teams that wait for each other get more workers; see turns.h */
  bool limits_libomp; /* libomp starts the parallel regions, so it is told the thread limit */
  bool has_barriers;  /* its code may have some outside its parallel regions */
  bool sees_task;     /* as in calls.h */
  struct lt_device *device;

  /* Runs teams on this thread for as long as lt_omp_team_take_next gives it one. */
  lt_status (*run)(const struct omp_league *league, struct omp_team *team);
  const void *work; /* for `run` */

  /* The rest starts as zeros. */
  struct omp_turns turns;
  bool is_watched;
  struct lt_lock reducing;
  _Atomic(lt_status) failure;
};

/* The team that a thread is running. It lives on that thread's stack. */
struct omp_team {
  struct omp_league *league;
  int number;
  int spare_threads;       /* the most that a parallel region begun here may have */
  int level, active_level; /* libomp's at the start of the kernel, where the program sees 0 */
  struct omp_turn turn;
  struct omp_serial_worker *serial_worker; /* null unless on the fast path of serial_teams.h */
};

/* Makes this the next team that its thread has to run. Returns false if there is none. */
static inline bool lt_omp_team_take_next(struct omp_team *team) {
  lt_omp_task_begin();
  team->number = lt_omp_turn_take(&team->turn);
  return team->number >= 0;
}

/* Null outside such a kernel. */
extern LT_THREAD_LOCAL const struct omp_team *lt_omp_team;

/* Runs all the teams, and returns when they have finished. After a failure no team is running, but
 * some may have run. */
lt_status lt_omp_league_run(struct omp_league *league);

/* How many threads a region may use by default, if this thread meets it. */
int lt_omp_league_usable_cores(void);

/* Has libomp give no parallel region that this task begins more threads than this. */
void lt_omp_team_limit_threads(int limit);

/* Plans and runs the league of a kernel that is the code of one team. `queue` is a borrowed one. */
lt_status lt_omp_league_launch(struct lt_queue *queue, struct lt_symbol *kernel,
                               const struct tgt_kernel_environment *environment,
                               const struct tgt_kernel_args *args, const struct lt_launch *launch);

/* Cuts `whole` into `count` blocks whose lengths differ by at most 1, and returns one of them. */
static inline struct omp_share lt_omp_share_of(struct omp_share whole, int index, int count) {
  uint64_t length = (whole.end - whole.first) / (uint64_t)count;
  uint64_t longer = (whole.end - whole.first) % (uint64_t)count;
  uint64_t first = whole.first + length * (uint64_t)index + lt_min((uint64_t)index, longer);
  return (struct omp_share){first, first + length + ((uint64_t)index < longer)};
}

/* An image gets these in place of libomp's, which knows nothing of these teams and would count the
 * host's parallel regions around them. Outside a league, as in a constructor, each calls
 * libomp's, but those about later teams do nothing. */
int lt_omp_team_get_team_num(void);
int lt_omp_team_get_num_teams(void);
int lt_omp_team_get_thread_limit(void);
int lt_omp_team_get_level(void);
int lt_omp_team_get_active_level(void);
int lt_omp_team_in_parallel(void);
int lt_omp_team_get_max_active_levels(void);
void lt_omp_team_set_max_active_levels(int levels);
int lt_omp_team_get_ancestor_thread_num(int level);
int lt_omp_team_get_team_size(int level);
int lt_omp_team_get_nested(void);
void lt_omp_team_set_nested(int nests);
int lt_omp_team_get_max_teams(void);
void lt_omp_team_set_num_teams(int teams);
int lt_omp_team_get_teams_thread_limit(void);
void lt_omp_team_set_teams_thread_limit(int limit);
int lt_omp_team_reduce(OMP_REDUCTION);
int lt_omp_team_reduce_nowait(OMP_REDUCTION);
void lt_omp_team_end_reduce(const struct tgt_ident *where, int thread, void *lock);
void lt_omp_team_end_reduce_nowait(const struct tgt_ident *where, int thread, void *lock);
