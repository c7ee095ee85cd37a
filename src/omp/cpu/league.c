/* Plans how many teams run at once and with how many threads, runs them, and answers the kernel's
 * questions about its team. */
#include "omp/cpu/league.h"

#include <limits.h>

#include "base/settings.h"
#include "base/sync.h"

struct omp_league {
  int teams;
  int workers;      /* how many teams run at once */
  int threads;      /* of a parallel region that asks for no number */
  int thread_limit; /* of a team, or INT_MAX */
  int active_levels;
  struct lt_lock reducing;

  struct lt_symbol *kernel;
  const struct lt_launch *launch;
  _Atomic(lt_status) failure;
};

LT_THREAD_LOCAL const struct omp_team *lt_omp_team;

static int lesser(int a, int b) { return a < b ? a : b; }
static int plus_levels(int levels, int more) { return lesser(levels, INT_MAX - more) + more; }

static int clause_or(uint32_t clause, uint64_t setting, int otherwise) {
  if ((int32_t)clause > 0)
    return (int)clause;
  return setting != LT_UNSET && setting ? (int)lt_min(setting, INT_MAX) : otherwise;
}

/* A region takes no more cores than a parallel region would, if the same thread met one. */
static int usable_cores(void) {
  const struct omp_routines *libomp = lt_libomp_routines();
  bool may_fork = libomp->omp_get_active_level() < libomp->omp_get_max_active_levels();
  return may_fork ? lesser(libomp->omp_get_max_threads(), libomp->omp_get_thread_limit()) : 1;
}

/* Given both clauses, flang passes num_threads, and keeps thread_limit only if it is a constant. */
static int thread_limit_of(const struct tgt_kernel_environment *environment,
                           const struct tgt_kernel_args *args, uint64_t setting) {
  enum { FLANG_DEFAULT = 256 };
  int limit = clause_or(args->threads[0], setting, INT_MAX);
  bool is_stated = environment->max_threads > 0 && environment->max_threads != FLANG_DEFAULT;
  return is_stated ? lesser(limit, environment->max_threads) : limit;
}

/* For a kernel that relies on its clauses: each thread that they ask for is a real thread, however
 * few cores there are. */
static void plan_exactly(struct omp_league *league, const struct tgt_kernel_args *args, int cores) {
  enum { MOST_THREADS = 1024 };
  const struct lt_settings *settings = lt_settings();
  int limit = clause_or(args->threads[0], settings->omp_teams_thread_limit, 0);
  league->teams = clause_or(args->teams[0], settings->omp_num_teams, 1);
  league->thread_limit = limit ? lesser(limit, MOST_THREADS) : MOST_THREADS;
  league->workers = lesser(
      league->teams, limit ? (cores + league->thread_limit - 1) / league->thread_limit : cores);
  league->threads = limit ? league->thread_limit : cores / league->workers;
}

static void plan(struct omp_league *league, const struct tgt_kernel_environment *environment,
                 const struct tgt_kernel_args *args) {
  const struct lt_settings *settings = lt_settings();
  int cores = usable_cores();
  league->active_levels = lt_libomp_routines()->omp_get_max_active_levels();
  if (environment->mode == LT_MODE_EXACT_SHAPE) {
    plan_exactly(league, args, cores);
    return;
  }

  /* flang asks for 1 team for a region that holds only a parallel construct. */
  if ((int32_t)args->teams[0] == TGT_NO_TEAMS || args->teams[0] == 1) {
    league->teams = league->workers = 1;
    league->thread_limit = thread_limit_of(environment, args, LT_UNSET);
    league->threads = lesser(cores, league->thread_limit);
    return;
  }

  /* In a combined loop it makes no difference whether teams or threads share the work, so threads
   * do: libomp keeps them ready for one level of parallelism only. Other kernels may have no
   * parallel region at all, so they get a team for each core. */
  bool is_combined =
      environment->mode == TGT_MODE_SPMD || environment->mode == TGT_MODE_SPMD_WITHOUT_LOOP;
  int limit = lesser(thread_limit_of(environment, args, settings->omp_teams_thread_limit), cores);
  int usual = is_combined ? (cores + limit - 1) / limit : cores;
  if (args->trip_count)
    usual = (int)lt_min((uint64_t)usual, args->trip_count);
  league->teams = clause_or(args->teams[0], settings->omp_num_teams, usual);
  bool is_serial = is_combined && limit == cores && league->teams < cores;
  league->workers = is_serial ? 1 : lesser(league->teams, cores);
  league->threads = league->thread_limit = lesser(limit, cores / league->workers);
}

static void run_teams(struct omp_league *league, struct omp_share teams) {
  const struct omp_routines *libomp = lt_libomp_routines();
  const struct omp_team *outer = lt_omp_team;
  struct lt_queue *queue = NULL;
  lt_status error = lt_queue_borrow(league->kernel->program->device, &queue);
  if (error) {
    league->failure = error;
    return;
  }
  /* A region of one thread hides the enclosing one from the kernel's barriers and queries, and
   * keeps what the kernel sets from reaching the host. */
  int thread = libomp->global_thread_num(&lt_libomp_no_location);
  libomp->serialized_parallel(&lt_libomp_no_location, thread);
  struct omp_team team = {league, 0, league->thread_limit, libomp->omp_get_level(),
                          libomp->omp_get_active_level()};
  libomp->omp_set_num_threads(league->threads);
  libomp->omp_set_max_active_levels(plus_levels(league->active_levels, team.active_level));
  lt_omp_team = &team;
  for (team.number = (int)teams.first; team.number < (int)teams.end && !error; team.number++)
    error = lt_queue_launch(queue, league->kernel, league->launch);
  lt_omp_team = outer;
  libomp->end_serialized_parallel(&lt_libomp_no_location, thread);
  error = lt_queue_finish(queue, error);
  if (error)
    league->failure = error;
}

/* libomp may have given fewer threads than were asked for. */
static void run_worker(const int *thread, const int *number, void *argument) {
  (void)thread, (void)number;
  const struct omp_routines *libomp = lt_libomp_routines();
  struct omp_league *league = argument;
  lt_libomp_tsan_acquire(league);
  run_teams(league, lt_omp_share_of((struct omp_share){0, (uint64_t)league->teams},
                                    libomp->omp_get_thread_num(), libomp->omp_get_num_threads()));
  lt_libomp_tsan_release(league);
}

lt_status lt_omp_league_launch(struct lt_queue *queue, struct lt_symbol *kernel,
                               const struct tgt_kernel_environment *environment,
                               const struct tgt_kernel_args *args, const struct lt_launch *launch) {
  LT_TRY(lt_queue_sync(queue));
  struct omp_league league = {.kernel = kernel, .launch = launch};
  plan(&league, environment, args);
  if (league.workers == 1) {
    run_teams(&league, (struct omp_share){0, (uint64_t)league.teams});
    return league.failure;
  }
  const struct omp_routines *libomp = lt_libomp_routines();
  libomp->omp_set_max_active_levels(libomp->omp_get_active_level() + 1);
  libomp->push_num_threads(&lt_libomp_no_location,
                           libomp->global_thread_num(&lt_libomp_no_location), league.workers);
  lt_libomp_tsan_release(&league);
  libomp->fork_call(&lt_libomp_no_location, 1, run_worker, &league);
  lt_libomp_tsan_acquire(&league);
  libomp->omp_set_max_active_levels(league.active_levels);
  return league.failure;
}

int lt_omp_team_get_team_num(void) {
  return lt_omp_team ? lt_omp_team->number : lt_libomp_routines()->omp_get_team_num();
}

int lt_omp_team_get_num_teams(void) {
  return lt_omp_team ? lt_omp_team->league->teams : lt_libomp_routines()->omp_get_num_teams();
}

int lt_omp_team_get_thread_limit(void) {
  return lesser(lt_libomp_routines()->omp_get_thread_limit(),
                lt_omp_team ? lt_omp_team->league->thread_limit : INT_MAX);
}

static int hidden_levels(void) { return lt_omp_team ? lt_omp_team->level : 0; }
static int hidden_active_levels(void) { return lt_omp_team ? lt_omp_team->active_level : 0; }

int lt_omp_team_get_level(void) { return lt_libomp_routines()->omp_get_level() - hidden_levels(); }

int lt_omp_team_get_active_level(void) {
  return lt_libomp_routines()->omp_get_active_level() - hidden_active_levels();
}

int lt_omp_team_in_parallel(void) { return lt_omp_team_get_active_level() > 0; }

int lt_omp_team_get_max_active_levels(void) {
  int levels = lt_libomp_routines()->omp_get_max_active_levels();
  return levels == INT_MAX ? levels : levels - hidden_active_levels();
}

/* A negative level is passed on as it is, for libomp to refuse. */
static int shifted(int level, int by) { return level < 0 ? level : plus_levels(level, by); }

void lt_omp_team_set_max_active_levels(int levels) {
  lt_libomp_routines()->omp_set_max_active_levels(shifted(levels, hidden_active_levels()));
}

int lt_omp_team_get_ancestor_thread_num(int level) {
  return lt_libomp_routines()->omp_get_ancestor_thread_num(shifted(level, hidden_levels()));
}

int lt_omp_team_get_team_size(int level) {
  return lt_libomp_routines()->omp_get_team_size(shifted(level, hidden_levels()));
}

/* When __kmpc_reduce returns 1, the thread adds to the shared variable with plain stores and then
 * ends the reduction. libomp excludes the other threads of its team meanwhile, but not those of
 * other teams, so this lock does. */
static LT_THREAD_LOCAL struct lt_lock *held_lock;

static int lock_if_reducing(int outcome) {
  if (outcome == 1 && lt_omp_team && lt_omp_team->league->workers > 1) {
    held_lock = &lt_omp_team->league->reducing;
    lt_lock_acquire(held_lock);
  }
  return outcome;
}

static void unlock_if_held(void) {
  if (held_lock)
    lt_lock_release(held_lock);
  held_lock = NULL;
}

int lt_omp_team_reduce(OMP_REDUCTION) {
  return lock_if_reducing(lt_libomp_routines()->reduce(OMP_REDUCTION_));
}

int lt_omp_team_reduce_nowait(OMP_REDUCTION) {
  return lock_if_reducing(lt_libomp_routines()->reduce_nowait(OMP_REDUCTION_));
}

void lt_omp_team_end_reduce(const struct tgt_ident *where, int thread, void *lock) {
  unlock_if_held();
  lt_libomp_routines()->end_reduce(where, thread, lock);
}

void lt_omp_team_end_reduce_nowait(const struct tgt_ident *where, int thread, void *lock) {
  unlock_if_held();
  lt_libomp_routines()->end_reduce_nowait(where, thread, lock);
}
