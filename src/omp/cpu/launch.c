/* Chooses who makes a CPU kernel's teams, and which thread calls it. Most of clang's kernels start
 * their own teams, through forks.c. One that has a kernel environment is the code of a single team,
 * and league.c makes the teams. */
#include "omp/cpu/launch.h"

#include "omp/cpu/forks.h"
#include "omp/cpu/league.h"
#include "omp/cpu/proxy_thread.h"

static bool needs_league(const struct omp_cpu_launch *job) {
  return job->environment->mode != TGT_MODE_BARE;
}

static lt_status run(void *argument) {
  const struct omp_cpu_launch *job = argument;
  if (needs_league(job))
    return lt_omp_league_launch(job->queue, job->kernel, job->environment, job->args, job->launch);
  return lt_omp_forks_launch(job);
}

lt_status lt_omp_cpu_launch(struct omp_cpu_launch *job) {
  if (!needs_league(job) && job->kernel->kernel.is_leaf)
    return lt_libomp_launch(job->queue, job->kernel, job->launch);
  return job->args->flags & TGT_LAUNCH_NOWAIT ? lt_omp_run_on_proxy_thread(run, job) : run(job);
}
