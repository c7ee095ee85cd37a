/* The league of teams for a kernel on the CPU device that starts no teams itself. flang writes its
 * kernels as for a GPU, as the code of one team. So such a kernel is called once for each team, on
 * libomp's threads. The pass "lighter-exact-teams" gives some of clang's kernels the same form. */
#pragma once
#include "core/queue/queue.h"
#include "omp/cpu/loops.h"
#include "omp/libomp/libomp.h"

struct omp_league;

/* The team that a thread is running. It lives on that thread's stack. */
struct omp_team {
  struct omp_league *league;
  int number;
  int spare_threads;       /* the most that a parallel region begun here may have */
  int level, active_level; /* libomp's at the start of the kernel, where the program sees 0 */
};

/* Null outside such a kernel. */
extern LT_THREAD_LOCAL const struct omp_team *lt_omp_team;

/* Runs all the teams, and returns when they have finished. `queue` is a borrowed one. After a
 * failure no team is running, but some may have run. */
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
 * host's parallel regions around them. Outside such a kernel, each calls libomp's. */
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
int lt_omp_team_reduce(OMP_REDUCTION);
int lt_omp_team_reduce_nowait(OMP_REDUCTION);
void lt_omp_team_end_reduce(const struct tgt_ident *where, int thread, void *lock);
void lt_omp_team_end_reduce_nowait(const struct tgt_ident *where, int thread, void *lock);
