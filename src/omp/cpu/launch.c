/* Chooses who makes a CPU kernel's teams, and which thread calls it. Most of clang's kernels make
 * their own teams through libomp. One that has a kernel environment is the code of a single team,
 * and league.c makes the teams. */
#include "omp/cpu/launch.h"

#include "base/settings.h"
#include "omp/cpu/league.h"
#include "omp/cpu/proxy_thread.h"

static bool needs_league(const struct omp_cpu_launch *job) {
  return job->environment->mode != TGT_MODE_BARE;
}

static lt_status run(const struct omp_cpu_launch *job) {
  if (needs_league(job))
    return lt_omp_league_launch(job->queue, job->kernel, job->environment, job->args, job->launch);
  /* clang gives a count of 1 for most regions that have no teams construct. */
  int32_t teams = (int32_t)job->args->teams[0];
  return lt_libomp_launch(job->queue, job->kernel, job->launch,
                          teams != TGT_NO_TEAMS && teams != 1);
}

/* A deferred kernel gets few threads. libomp's helpers spin while deferred work is pending, and a
 * team with a thread on every core would wait for them to be preempted. */
static lt_status run_deferred(void *argument) {
  const struct omp_cpu_launch *job = argument;
  if (needs_league(job))
    return run(job);
  bool is_shaped = job->args->teams[0] || job->args->threads[0] ||
                   lt_settings()->omp_teams_thread_limit != LT_UNSET;
  return lt_libomp_launch_deferred(job->queue, job->kernel, job->launch, !is_shaped);
}

lt_status lt_omp_cpu_launch(struct omp_cpu_launch *job) {
  bool may_make_team = needs_league(job) || !job->kernel->kernel.is_leaf;
  return job->args->flags & TGT_LAUNCH_NOWAIT && may_make_team
             ? lt_omp_run_on_proxy_thread(run_deferred, job)
             : run(job);
}
