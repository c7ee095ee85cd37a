/* Plans how many teams run at once and with how many threads, runs them, and answers the kernel's
 * questions about its team. */
#include "omp/cpu/league.h"

#include <limits.h>

#include "omp/cpu/icvs.h"
#include "omp/cpu/proxy_thread.h"

/* The most threads that are started beyond the cores, for one team or for teams that wait. */
enum { MOST_THREADS = 1024 };

LT_THREAD_LOCAL const struct omp_team *lt_omp_team;

static int lesser(int a, int b) { return a < b ? a : b; }
static int plus_levels(int levels, int more) { return lesser(levels, INT_MAX - more) + more; }

static int clause_or(uint32_t clause, int icv, int otherwise) {
  return (int32_t)clause > 0 ? (int)clause : icv ? icv : otherwise;
}

/* Inside the host's parallel region, other threads may be running kernels too. So there a region
 * takes no more cores than a nested parallel region would. */
int lt_omp_league_usable_cores(void) {
  const struct omp_routines *libomp = lt_libomp_routines();
  int cores = lesser(lt_omp_initial_icvs()->threads, libomp->omp_get_thread_limit());
  int level = libomp->omp_get_active_level();
  if (!level)
    return cores;
  return level < libomp->omp_get_max_active_levels() ? lesser(cores, libomp->omp_get_max_threads())
                                                     : 1;
}

/* Given both clauses, flang passes num_threads, and keeps thread_limit only if it is a constant. */
static int thread_limit_of(const struct tgt_kernel_environment *environment,
                           const struct tgt_kernel_args *args, int icv) {
  enum { FLANG_DEFAULT = 256 };
  int limit = clause_or(args->threads[0], icv, INT_MAX);
  bool is_stated = environment->max_threads > 0 && environment->max_threads != FLANG_DEFAULT;
  return is_stated ? lesser(limit, environment->max_threads) : limit;
}

/* For a kernel that relies on its clauses: each thread that they ask for is a real thread, however
 * few cores there are. */
static void plan_exactly(struct omp_league *league, const struct tgt_kernel_args *args, int cores) {
  int limit = clause_or(args->threads[0], lt_omp_icv_teams_thread_limit(league->device), 0);
  league->teams = clause_or(args->teams[0], lt_omp_icv_teams(league->device), 1);
  league->thread_limit = limit ? lesser(limit, MOST_THREADS) : MOST_THREADS;
  league->workers = lesser(
      league->teams, limit ? (cores + league->thread_limit - 1) / league->thread_limit : cores);
  league->threads = limit ? league->thread_limit : cores / league->workers;
  league->may_grow = true;
}

static void plan(struct omp_league *league, const struct tgt_kernel_environment *environment,
                 const struct tgt_kernel_args *args) {
  int cores = lt_omp_league_usable_cores();
  if (environment->mode == LT_MODE_EXACT_SHAPE) {
    plan_exactly(league, args, cores);
    return;
  }

  /* flang asks for 1 team for a region that holds only a parallel construct. */
  if ((int32_t)args->teams[0] == TGT_NO_TEAMS || args->teams[0] == 1) {
    league->teams = league->workers = 1;
    league->thread_limit = thread_limit_of(environment, args, 0);
    league->threads = lesser(cores, league->thread_limit);
    return;
  }

  /* In a combined loop it makes no difference whether teams or threads share the work, so threads
   * do: libomp keeps them ready for one level of parallelism only. Other kernels may have no
   * parallel region at all, so they get a team for each core. */
  bool is_combined =
      environment->mode == TGT_MODE_SPMD || environment->mode == TGT_MODE_SPMD_WITHOUT_LOOP;
  int limit = lesser(
      thread_limit_of(environment, args, lt_omp_icv_teams_thread_limit(league->device)), cores);
  int usual = is_combined ? (cores + limit - 1) / limit : cores;
  if (args->trip_count)
    usual = (int)lt_min((uint64_t)usual, args->trip_count);
  league->teams = clause_or(args->teams[0], lt_omp_icv_teams(league->device), usual);
  bool is_serial = is_combined && limit == cores && league->teams < cores;
  league->workers = is_serial ? 1 : lesser(league->teams, cores);
  league->threads = league->thread_limit = lesser(limit, cores / league->workers);
}

/* A thread's outermost region of one thread keeps the task queue of an earlier one that had
 * deferred tasks, and libomp can abort if it finds that in a barrier. A region nested in it is
 * clean. */
static int depth_for(const struct omp_league *league) { return league->has_barriers ? 2 : 1; }

static void run_teams(struct omp_league *league, int block, int step) {
  enum { DEFAULT_ALLOCATOR = 1 };
  const struct omp_routines *libomp = lt_libomp_routines();
  const struct omp_initial_icvs *icvs = lt_omp_initial_icvs();
  const struct omp_team *outer = lt_omp_team;
  /* A region of one thread hides the enclosing one from the kernel's barriers and queries, and
   * keeps what the kernel sets from reaching the host. libomp does not always restore the
   * allocator. */
  int thread = libomp->global_thread_num(&lt_libomp_no_location);
  uintptr_t allocator = libomp->omp_get_default_allocator();
  int depth = depth_for(league);
  for (int i = 0; i < depth; i++)
    libomp->serialized_parallel(&lt_libomp_no_location, thread);
  struct omp_team team = {.league = league,
                          .spare_threads = league->thread_limit,
                          .level = libomp->omp_get_level(),
                          .active_level = libomp->omp_get_active_level(),
                          .turn = {&league->turns, block, step}};
  libomp->omp_set_dynamic(icvs->is_dynamic);
  libomp->omp_set_num_threads(league->threads);
  libomp->omp_set_max_active_levels(plus_levels(icvs->max_active_levels, team.active_level));
  libomp->omp_set_schedule(icvs->schedule, icvs->chunk);
  libomp->omp_set_default_allocator(DEFAULT_ALLOCATOR);
  if (league->limits_libomp)
    lt_omp_team_limit_threads(league->thread_limit);
  lt_omp_team = &team;
  struct omp_task_identity outer_task = lt_omp_task_begin();
  lt_status error = league->run(league, &team);
  lt_omp_task = outer_task;
  lt_omp_team = outer;
  for (int i = 0; i < depth; i++)
    libomp->end_serialized_parallel(&lt_libomp_no_location, thread);
  libomp->omp_set_default_allocator(allocator);
  if (error)
    league->failure = error;
}

static void run_added_worker(struct omp_turns *turns) {
  struct omp_league *league = LT_CONTAINER(turns, struct omp_league, turns);
  lt_libomp_tsan_acquire(league);
  run_teams(league, 0, 1);
  lt_libomp_tsan_release(league);
}

static void watch_if_teams_take_turns(struct omp_league *league, int workers) {
  if (!league->may_grow || league->teams <= workers)
    return;
  league->turns.most_added = MOST_THREADS / lesser(league->threads, MOST_THREADS);
  league->turns.run_added = run_added_worker;
  league->is_watched = true;
  lt_libomp_tsan_release(league);
  lt_omp_turns_watch(&league->turns);
}

/* libomp may have given fewer threads than were asked for. */
static void run_worker(const int *thread, const int *number, void *argument) {
  (void)thread;
  struct omp_league *league = argument;
  int workers = lt_libomp_routines()->omp_get_num_threads();
  lt_libomp_tsan_acquire(league);
  if (*number == 0)
    watch_if_teams_take_turns(league, workers);
  run_teams(league, *number, workers);
  lt_libomp_tsan_release(league);
}

static void fork_workers(struct omp_league *league) {
  const struct omp_routines *libomp = lt_libomp_routines();
  int active_levels = libomp->omp_get_max_active_levels();
  libomp->omp_set_max_active_levels(libomp->omp_get_active_level() + 1);
  libomp->push_num_threads(&lt_libomp_no_location,
                           libomp->global_thread_num(&lt_libomp_no_location), league->workers);
  lt_libomp_tsan_release(league);
  libomp->fork_call(&lt_libomp_no_location, 1, run_worker, league);
  libomp->omp_set_max_active_levels(active_levels);
}

static lt_status run_here(void *argument) {
  struct omp_league *league = argument;
  /* NOLINTNEXTLINE(clang-analyzer-core.VLASize): a league has at least one worker */
  struct omp_team_block blocks[league->workers];
  for (int i = 0; i < league->workers; i++) {
    struct omp_share teams =
        lt_omp_share_of((struct omp_share){0, (uint64_t)league->teams}, i, league->workers);
    atomic_init(&blocks[i].next, (int)teams.first);
    blocks[i].end = (int)teams.end;
  }
  league->turns.blocks = blocks;
  league->turns.block_count = league->workers;
  if (league->workers == 1) {
    watch_if_teams_take_turns(league, 1);
    run_teams(league, 0, 1);
  } else {
    fork_workers(league);
  }
  if (league->is_watched)
    lt_omp_turns_finish(&league->turns);
  lt_libomp_tsan_acquire(league);
  league->turns.blocks = NULL;
  return league->failure;
}

/* Two things of the host's enclosing region reach into a nested region of one thread: the count of
 * threads under a thread limit, and, if the enclosing region has one thread too, the task. */
static bool needs_other_thread(const struct omp_league *league) {
  const struct omp_routines *libomp = lt_libomp_routines();
  if (lt_omp_team || !libomp->omp_get_level())
    return false;
  return lt_omp_icv_thread_limit() != INT_MAX ||
         (league->sees_task && libomp->omp_get_num_threads() == 1);
}

lt_status lt_omp_league_run(struct omp_league *league) {
  return needs_other_thread(league) ? lt_omp_run_on_proxy_thread(run_here, league)
                                    : run_here(league);
}

void lt_omp_team_limit_threads(int limit) {
  const struct omp_routines *libomp = lt_libomp_routines();
  libomp->set_thread_limit(&lt_libomp_no_location,
                           libomp->global_thread_num(&lt_libomp_no_location), limit);
}

struct team_kernel {
  struct lt_symbol *symbol;
  const struct lt_launch *launch;
};

static lt_status launch_teams(const struct omp_league *league, struct omp_team *team) {
  const struct team_kernel *kernel = league->work;
  struct lt_queue *queue = NULL;
  LT_TRY(lt_queue_borrow(league->device, &queue));
  lt_status error = NULL;
  while (!error && lt_omp_team_take_next(team))
    error = lt_queue_launch(queue, kernel->symbol, kernel->launch);
  return lt_queue_finish(queue, error);
}

lt_status lt_omp_league_launch(struct lt_queue *queue, struct lt_symbol *kernel,
                               const struct tgt_kernel_environment *environment,
                               const struct tgt_kernel_args *args, const struct lt_launch *launch) {
  LT_TRY(lt_queue_sync(queue));
  struct omp_league league = {.device = kernel->program->device,
                              .run = launch_teams,
                              .work = &(struct team_kernel){kernel, launch}};
  plan(&league, environment, args);
  return lt_omp_league_run(&league);
}

int lt_omp_team_get_team_num(void) {
  return lt_omp_team ? lt_omp_team->number : lt_libomp_routines()->omp_get_team_num();
}

int lt_omp_team_get_num_teams(void) {
  return lt_omp_team ? lt_omp_team->league->teams : lt_libomp_routines()->omp_get_num_teams();
}

/* Inside a parallel region of clang's, libomp's limit is only that thread's share of the team's. */
int lt_omp_team_get_thread_limit(void) {
  int limit = lt_omp_team ? lt_omp_team->league->thread_limit : INT_MAX;
  return lt_omp_team && lt_omp_team->league->limits_libomp
             ? limit
             : lesser(limit, lt_libomp_routines()->omp_get_thread_limit());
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

int lt_omp_team_get_nested(void) { return lt_omp_team_get_max_active_levels() > 1; }

void lt_omp_team_set_nested(int nests) {
  if (!nests != !lt_omp_team_get_nested())
    lt_omp_team_set_max_active_levels(nests ? INT_MAX : 1);
}

int lt_omp_team_get_max_teams(void) {
  return lt_omp_team ? lt_omp_icv_teams(lt_omp_team->league->device) : 0;
}

void lt_omp_team_set_num_teams(int teams) {
  if (lt_omp_team && teams > 0)
    lt_omp_device_icvs(lt_omp_team->league->device)->teams = teams;
}

int lt_omp_team_get_teams_thread_limit(void) {
  return lt_omp_team ? lt_omp_icv_teams_thread_limit(lt_omp_team->league->device) : 0;
}

void lt_omp_team_set_teams_thread_limit(int limit) {
  if (lt_omp_team && limit > 0)
    lt_omp_device_icvs(lt_omp_team->league->device)->teams_thread_limit = limit;
}

/* When __kmpc_reduce returns 1, the thread adds to the shared variable with plain stores and then
 * ends the reduction. libomp excludes the other threads of its team meanwhile, but not those of
 * other teams, so this lock does. */
static LT_THREAD_LOCAL struct lt_lock *held_lock;

static int lock_if_reducing(int outcome) {
  if (outcome == 1 && lt_omp_team && lt_omp_team->league->teams > 1) {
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

/* A team's own reduction needs no barrier, and must have none; see depth_for. */
static bool is_among_teams(void) {
  return lt_omp_team && !lt_omp_team->league->has_barriers && !lt_omp_team_get_level();
}

int lt_omp_team_reduce(OMP_REDUCTION) {
  if (is_among_teams())
    return lt_omp_team_reduce_nowait(OMP_REDUCTION_);
  return lock_if_reducing(lt_libomp_routines()->reduce(OMP_REDUCTION_));
}

int lt_omp_team_reduce_nowait(OMP_REDUCTION) {
  return lock_if_reducing(lt_libomp_routines()->reduce_nowait(OMP_REDUCTION_));
}

void lt_omp_team_end_reduce(const struct tgt_ident *where, int thread, void *lock) {
  unlock_if_held();
  const struct omp_routines *libomp = lt_libomp_routines();
  (is_among_teams() ? libomp->end_reduce_nowait : libomp->end_reduce)(where, thread, lock);
}

void lt_omp_team_end_reduce_nowait(const struct tgt_ident *where, int thread, void *lock) {
  unlock_if_held();
  lt_libomp_routines()->end_reduce_nowait(where, thread, lock);
}
