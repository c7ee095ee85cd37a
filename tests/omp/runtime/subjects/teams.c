/* Scenarios for the teams, nesting levels and control variables of regions on the CPU device. */
#include <omp.h>
#include <sys/wait.h>

#include "subject.h"

enum { TEAMS = 301, TRIPS = 1000 }; /* more teams than cores */

#pragma omp declare target
static int count_levels(void) {
  return omp_get_level() + omp_get_active_level() + omp_in_parallel();
}
static int threads_here(void) { return omp_get_num_threads(); }
#pragma omp end declare target

static void check_levels(void) {
  int wrong = 0;
#pragma omp target map(wrong)
  {
    wrong += omp_is_initial_device() + count_levels() + omp_get_thread_num() + omp_get_team_num();
    wrong += omp_get_num_threads() != 1 || omp_get_num_teams() != 1;
    wrong += omp_get_team_size(0) != 1 || omp_get_ancestor_thread_num(0) != 0;
    wrong += omp_get_team_size(1) != -1 || omp_get_ancestor_thread_num(1) != -1;
#pragma omp parallel num_threads(3) reduction(+ : wrong)
    {
      wrong += count_levels() != 3 || omp_get_team_size(1) != 3;
      wrong += omp_get_ancestor_thread_num(1) != omp_get_thread_num();
    }
#pragma omp parallel num_threads(2)
    for (int i = 0; i < 20; i++) {
#pragma omp task shared(wrong)
#pragma omp atomic
      wrong += omp_get_level() != 1;
    }
  }
  CHECK(wrong == 0);
#pragma omp target teams num_teams(1) map(wrong)
  {
    wrong += count_levels() + (threads_here() != 1);
#pragma omp parallel reduction(+ : wrong)
    wrong += omp_get_level() != 1 || omp_get_team_size(1) != omp_get_num_threads();
  }
  CHECK(wrong == 0);
}

SCENARIO(levels) {
  check_levels();
#pragma omp parallel num_threads(2)
  {
    check_levels();
#pragma omp parallel num_threads(2)
#pragma omp task final(true)
    check_levels();
  }
#pragma omp teams num_teams(2)
#pragma omp parallel num_threads(1)
  check_levels();
}

struct icvs {
  int threads, is_dynamic, levels, chunk, teams, teams_thread_limit;
  omp_sched_t schedule;
};

#pragma omp declare target
static struct icvs read_icvs(void) {
  struct icvs now = {omp_get_max_threads(),
                     omp_get_dynamic(),
                     omp_get_max_active_levels(),
                     0,
                     omp_get_max_teams(),
                     omp_get_teams_thread_limit(),
                     omp_sched_auto};
  omp_get_schedule(&now.schedule, &now.chunk);
  return now;
}

static void set_icvs(int to) {
  omp_set_num_threads(to);
  omp_set_dynamic(to % 2);
  omp_set_max_active_levels(to);
  omp_set_schedule(omp_sched_dynamic, to);
  omp_set_num_teams(to);
  omp_set_teams_thread_limit(to);
}
#pragma omp end declare target

static void print_icvs(struct icvs icvs) {
  printf("%d %d %d %d,%d %d %d\n", icvs.threads, icvs.is_dynamic, icvs.levels, (int)icvs.schedule,
         icvs.chunk, icvs.teams, icvs.teams_thread_limit);
}

/* Prints what two regions begin with, each of which then sets its own, and then the host's. */
SCENARIO(icvs) {
  set_icvs(7);
  for (int round = 0; round < 2; round++) {
    struct icvs seen;
#pragma omp target map(from : seen)
    {
      seen = read_icvs();
      seen.threads *= !omp_is_initial_device();
      set_icvs(4);
    }
    print_icvs(seen);
  }
  print_icvs(read_icvs());
}

SCENARIO(many_teams) {
  int visits[TEAMS] = {0}, owner[TRIPS], teams = 0, last = 0, wrong = 0;
#pragma omp target teams num_teams(TEAMS) thread_limit(64) reduction(+ : teams, wrong)
  {
    teams++;
    visits[omp_get_team_num()]++;
    wrong += omp_is_initial_device() + (omp_get_num_teams() != TEAMS) + (threads_here() != 1);
#pragma omp parallel num_threads(200) reduction(+ : wrong)
    wrong += omp_get_num_threads() > omp_get_thread_limit() || omp_get_thread_limit() > 64;
  }
  CHECK(teams == TEAMS && wrong == 0);
  for (int i = 0; i < TEAMS; i++)
    CHECK(visits[i] == 1);

#pragma omp target teams distribute parallel for num_teams(TEAMS) dist_schedule(static, 3) \
    lastprivate(last) map(last) nowait                                                     \
    shared(owner)
  for (int i = 0; i < TRIPS; i++)
    owner[last = i] = omp_get_team_num();
#pragma omp taskwait
  for (int i = 0; i < TRIPS; i++)
    CHECK(owner[i] == i / 3 % TEAMS);

#pragma omp target teams distribute num_teams(TEAMS) lastprivate(last) map(last)
  for (size_t i = 0; i < 5; i++)
    owner[last = (int)i] = omp_get_team_num();
  CHECK(last == 4 && owner[0] == 0 && owner[4] == 4);
}

/* OpenMP does not promise that teams which wait for each other ever end, but on a GPU they do. */
static void meet(int teams) {
  int arrived = 0, sum = 0;
#pragma omp target teams num_teams(teams) map(arrived) reduction(+ : sum)
  {
    __atomic_fetch_add(&arrived, 1, __ATOMIC_SEQ_CST);
    while (__atomic_load_n(&arrived, __ATOMIC_SEQ_CST) < omp_get_num_teams()) {
    }
    sum += omp_get_team_num() + 1 + omp_is_initial_device();
  }
  CHECK(sum == teams * (teams + 1) / 2);
}

SCENARIO(waiting_teams) {
  meet(2);
  meet(11);
#pragma omp parallel num_threads(2)
  meet(5);
  pid_t child = fork();
  meet(5);
  if (!child)
    _exit(0);
  int status;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}

/* The host's task cannot end until after the regions, so they must not wait for it. */
static void pass_a_pending_task(void) {
  omp_event_handle_t event = 0;
  int done = 0;
#pragma omp task detach(event)
  {
  }
#pragma omp target map(done)
  {
#pragma omp task shared(done)
    done = !omp_is_initial_device();
#pragma omp taskwait
  }
#pragma omp target teams num_teams(3) reduction(+ : done)
  {
#pragma omp parallel
#pragma omp single
#pragma omp task shared(done)
    done++;
  }
  omp_fulfill_event(event);
#pragma omp taskwait
  CHECK(done == 4);
}

SCENARIO(pending_task) {
  for (int threads = 1; threads <= 2; threads++) {
#pragma omp parallel num_threads(threads)
    pass_a_pending_task();
  }
  /* The first of those regions has left a task queue with this thread. */
  int done = 0;
#pragma omp target map(done)
  {
#pragma omp parallel num_threads(1)
    done = !omp_is_initial_device();
#pragma omp barrier
  }
  CHECK(done);
}

/* Prints the limit that a region reports, and how many threads its nested regions have. */
#define PRINT_THREADS(directive)                                                                 \
  do {                                                                                           \
    int limit = 0, threads = 0;                                                                  \
    _Pragma(directive) {                                                                         \
      omp_set_max_active_levels(2);                                                              \
      _Pragma("omp parallel num_threads(2) reduction(+ : threads) reduction(max : limit)")       \
          _Pragma("omp parallel num_threads(3) reduction(+ : threads) reduction(max : limit)") { \
        threads += !omp_is_initial_device();                                                     \
        limit = omp_get_thread_limit();                                                          \
      }                                                                                          \
    }                                                                                            \
    _Pragma("omp taskwait") printf("%d %d\n", limit, threads);                                   \
  } while (0)

SCENARIO(thread_limits) {
  PRINT_THREADS("omp target map(limit, threads)");
  PRINT_THREADS("omp target map(limit, threads) thread_limit(4)");
  PRINT_THREADS("omp target map(limit, threads) thread_limit(4) nowait");
#pragma omp teams num_teams(1) thread_limit(1)
#pragma omp parallel
  PRINT_THREADS("omp target map(limit, threads)");
}
