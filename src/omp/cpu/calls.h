/* What the code in a CPU image can find out about its teams and threads, judged by its imports. */
#pragma once
#include <stdbool.h>

struct omp_image_calls {
  bool uses_icvs;      /* it starts teams or threads, or calls a routine about them */
  bool needs_own_task; /* it may change its task, or read more of it than lt_omp_icvs_are_initial */
  bool sees_task;      /* it can tell which task it runs in, as by omp_in_final or `taskwait` */
  bool sees_teams;     /* it calls omp_get_team_num or omp_get_num_teams */
  bool tracks_team;    /* its parallel regions begin in lt_omp_fork_call */
  bool allows_serial_teams; /* its imports allow the fast path of serial_teams.h */
};
