/* Implements forks.h: starts a kernel, chooses the shape of its `teams` construct, and passes each
 * team on to its parallel regions. */
#include "omp/cpu/forks.h"

#include <limits.h>
#include <stdarg.h>

#include "omp/common/report.h"
#include "omp/cpu/distribute.h"
#include "omp/cpu/icvs.h"
#include "omp/cpu/league.h"
#include "omp/cpu/serial_teams.h"

/* The kernel that this thread is running, and the clauses of its `teams` construct (0 if absent).
 * There is no job for a kernel that is called directly, as in the check's dry run. */
struct running_kernel {
  const struct omp_cpu_launch *job;
  int fewest_teams, most_teams, thread_limit;
};
static LT_THREAD_LOCAL struct running_kernel running;

static int lesser(int a, int b) { return a < b ? a : b; }

static bool is_deferred(const struct omp_cpu_launch *job) {
  return job->args->flags & TGT_LAUNCH_NOWAIT;
}

/* clang gives a count of 1 for most regions that have no teams construct. */
static bool has_teams(const struct omp_cpu_launch *job) {
  int32_t teams = (int32_t)job->args->teams[0];
  return teams != TGT_NO_TEAMS && teams != 1;
}

static lt_status run_kernel(const struct omp_cpu_launch *job) {
  struct running_kernel outer = running;
  running = (struct running_kernel){.job = job};
  lt_status error = lt_queue_launch(job->queue, job->kernel, job->launch);
  running = outer;
  return error;
}

static lt_status run_initial_task(const struct omp_league *league, struct omp_team *team) {
  (void)team;
  return run_kernel(league->work);
}

/* A deferred kernel gets one thread unless it asks for more. libomp's helpers spin while deferred
 * work is pending, and a team with a thread on every core would wait for them to be preempted. */
static int usable_cores(const struct omp_cpu_launch *job) {
  return is_deferred(job) ? 1 : lt_omp_league_usable_cores();
}

/* The construct's thread_limit is set in the host's task, which a deferred kernel has left. */
static lt_status run_as_one_team(const struct omp_cpu_launch *job) {
  int limit = lt_omp_icv_thread_limit(), clause = (int32_t)job->args->threads[0];
  if (clause > 0 && (limit != INT_MAX || is_deferred(job)))
    limit = lesser(clause, lt_omp_initial_icvs()->thread_limit);
  else
    limit = lt_omp_initial_icvs()->thread_limit;
  return lt_omp_league_run(&(struct omp_league){.teams = 1,
                                                .workers = 1,
                                                .threads = usable_cores(job),
                                                .thread_limit = limit,
                                                .limits_libomp = limit != INT_MAX,
                                                .has_barriers = true,
                                                .sees_task = job->calls.sees_task,
                                                .device = job->kernel->program->device,
                                                .run = run_initial_task,
                                                .work = job});
}

/* A kernel without teams gets a league too, unless it could not tell the difference. */
lt_status lt_omp_forks_launch(const struct omp_cpu_launch *job) {
  if (!job->calls.uses_icvs)
    return is_deferred(job) ? lt_libomp_launch_deferred(job->queue, job->kernel, job->launch)
                            : lt_libomp_launch(job->queue, job->kernel, job->launch);
  if (has_teams(job) ||
      (!job->calls.needs_own_task && !is_deferred(job) && lt_omp_icvs_are_initial()))
    return run_kernel(job);
  return run_as_one_team(job);
}

void lt_omp_push_num_teams_51(OMP_CALLER, int fewest, int most, int thread_limit) {
  (void)where, (void)thread;
  running.fewest_teams = fewest > 0 ? fewest : most;
  running.most_teams = most;
  running.thread_limit = thread_limit;
}

void lt_omp_push_num_teams(OMP_CALLER, int teams, int thread_limit) {
  lt_omp_push_num_teams_51(where, thread, teams, teams, thread_limit);
}

/* The body of a construct, with the variables that it captured. */
struct body {
  void *code;
  int count;
  void **variables;
  const struct omp_team *team; /* for a parallel region, or null */
  bool has_tasks;
  bool forbids_nesting; /* for teams whose regions do not come here, to share the thread limit */
  bool has_serial_teams;
};

/* Declares `body`, from the parameters of a function that forks. */
#define READ_BODY(body)                       \
  void *variables[count + 1];                 \
  va_list arguments;                          \
  va_start(arguments, code);                  \
  for (int i = 0; i < count; i++)             \
    variables[i] = va_arg(arguments, void *); \
  va_end(arguments);                          \
  struct body body = {.code = code, .count = count, .variables = variables}

static void call_body(const struct body *body, int thread, int number) {
  void *frame;
  lt_libomp_routines()->invoke_microtask(body->code, thread, number, body->count, body->variables,
                                         &frame);
}

/* libomp applies a task's thread limit to each region alone, so the threads of this one divide it
 * among their nested regions. */
static void share_thread_limit(struct omp_team *team) {
  int share = team->spare_threads / lt_libomp_routines()->omp_get_num_threads();
  team->spare_threads = share ? share : 1;
  lt_omp_team_limit_threads(team->spare_threads);
}

static void run_implicit_task(const int *thread, const int *number, void *argument) {
  const struct body *body = argument;
  const struct omp_team *outer = lt_omp_team;
  lt_libomp_tsan_acquire(argument);
  lt_omp_team = body->team;
  struct omp_team team;
  if (body->team && body->team->league->limits_libomp && body->team->spare_threads > 1) {
    team = *body->team;
    share_thread_limit(&team);
    lt_omp_team = &team;
  }
  struct omp_task_identity outer_task = lt_omp_task_begin();
  call_body(body, *thread, *number);
  lt_omp_task = outer_task;
  if (body->has_tasks) /* those that are left have to run while the thread still knows its team */
    lt_libomp_routines()->barrier(&lt_libomp_no_location, *thread);
  lt_omp_team = outer;
  lt_libomp_tsan_release(argument);
}

static void fork_parallel(const struct tgt_ident *where, struct body *body) {
  body->team = lt_omp_team;
  lt_libomp_tsan_release(body);
  lt_libomp_routines()->fork_call(where, 1, run_implicit_task, body);
  lt_libomp_tsan_acquire(body);
}

void lt_omp_fork_call(const struct tgt_ident *where, int count, void *code, ...) {
  READ_BODY(body);
  struct omp_serial_worker *worker = lt_omp_serial_worker();
  if (!worker) {
    fork_parallel(where, &body);
    return;
  }
  worker->depth++;
  call_body(&body, worker->thread, 0);
  worker->depth--;
}

void lt_omp_fork_call_with_tasks(const struct tgt_ident *where, int count, void *code, ...) {
  READ_BODY(body);
  body.has_tasks = lt_omp_team;
  fork_parallel(where, &body);
}

static void run_serial_team(const struct omp_serial_worker *worker) {
  call_body(worker->team->league->work, worker->thread, 0);
}

static lt_status run_teams(const struct omp_league *league, struct omp_team *team) {
  const struct omp_routines *libomp = lt_libomp_routines();
  const struct body *body = league->work;
  int thread = libomp->global_thread_num(&lt_libomp_no_location);
  if (body->forbids_nesting)
    lt_omp_team_set_max_active_levels(1);
  if (body->has_serial_teams) {
    struct omp_serial_worker worker = {.team = team,
                                       .thread = thread,
                                       .stack = __builtin_frame_address(0),
                                       .run_team = run_serial_team};
    team->serial_worker = &worker;
    lt_omp_serial_run(&worker);
    team->serial_worker = NULL;
    return NULL;
  }
  while (lt_omp_team_take_next(team))
    call_body(body, thread, 0);
  return NULL;
}

/* clang passes a trip count only if the teams do nothing but share a loop. If they cannot ask for
 * their numbers either, those that would get no iteration are left out. */
static int count_teams(const struct omp_cpu_launch *job, struct lt_device *device, int cores) {
  int most = running.most_teams > 0 ? running.most_teams : lt_omp_icv_teams(device);
  if (running.fewest_teams <= cores)
    return most ? lesser(most, cores) : 1;
  if (!job || !job->args->trip_count || job->calls.sees_teams)
    return running.fewest_teams;
  return (int)lt_min((uint64_t)running.fewest_teams, job->args->trip_count);
}

/* How many threads each team may have, if there are enough cores. */
static int limit_team(const struct omp_cpu_launch *job, struct lt_device *device) {
  int limit =
      running.thread_limit > 0 ? running.thread_limit : lt_omp_icv_teams_thread_limit(device);
  if (!limit)
    limit = job && is_deferred(job) && running.most_teams <= 0 ? 1 : INT_MAX;
  /* A region with num_teams(1) may already be in a league, whose threads are the usable ones. */
  bool has_share = lt_omp_team && job && !is_deferred(job);
  return lesser(limit, has_share ? lt_omp_team->league->threads : lt_omp_league_usable_cores());
}

void lt_omp_fork_teams(const struct tgt_ident *where, int count, void *code, ...) {
  READ_BODY(body);
  const struct omp_cpu_launch *job = running.job;
  const struct omp_initial_icvs *icvs = lt_omp_initial_icvs();
  struct omp_league league = {.may_grow = true,
                              .limits_libomp = true,
                              .sees_task = job && job->calls.sees_task,
                              .device = job ? job->kernel->program->device : NULL,
                              .run = run_teams,
                              .work = &body};
  int cores = lesser(icvs->thread_limit, icvs->league_threads);
  league.teams = count_teams(job, league.device, cores);
  league.workers = lesser(league.teams, cores);
  league.threads = league.thread_limit =
      lesser(limit_team(job, league.device), cores / league.workers);
  body.forbids_nesting = icvs->max_active_levels > 1 && job && !job->calls.tracks_team;
  body.has_serial_teams = league.threads == 1 && job && job->calls.allows_serial_teams &&
                          job->args->trip_count && !lt_omp_libomp_follows_loops();
  running = (struct running_kernel){.job = job};
  lt_status error = lt_omp_league_run(&league);
  if (error)
    lt_omp_stop(where, "cannot start the teams: %s", error->text);
}
