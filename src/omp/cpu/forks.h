/* The `teams` and `parallel` constructs of clang's kernels on the CPU device.
 *
 * clang's code asks libomp for them. libomp makes no more teams than there are cores, whatever
 * `num_teams` says, and its routines answer for the host's regions around the kernel too. So an
 * image gets the entry points below in place of libomp's, and they use a league (league.h). */
#pragma once
#include "omp/cpu/launch.h"
#include "omp/libomp/libomp.h"

/* Runs a kernel that has no kernel environment, and returns when it has finished. */
lt_status lt_omp_forks_launch(const struct omp_cpu_launch *job);

void lt_omp_push_num_teams(OMP_CALLER, int teams, int thread_limit);
void lt_omp_push_num_teams_51(OMP_CALLER, int fewest, int most, int thread_limit);
void lt_omp_fork_teams(const struct tgt_ident *where, int count, void *code, ...);

/* Each thread of the new region knows its team. The second is for an image that has tasks, and
 * costs a barrier. */
void lt_omp_fork_call(const struct tgt_ident *where, int count, void *code, ...);
void lt_omp_fork_call_with_tasks(const struct tgt_ident *where, int count, void *code, ...);
