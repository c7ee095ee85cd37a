/* Scenarios that run `nowait` regions after libomp would have lost its helper threads. Each prints
 * how many regions ran on the device. */
#include <omp.h>
#include <pthread.h>
#include <sys/wait.h>

#include "subject.h"

static int defer_region(void) {
  int ran = 0;
#pragma omp target teams num_teams(1) nowait map(ran)
  ran = !omp_is_initial_device();
#pragma omp taskwait
  return ran;
}

static void *defer(void *ran) {
  *(int *)ran = defer_region();
  return NULL;
}

SCENARIO(nowait_after_fork) {
  int regions = defer_region(), status;
  pid_t child = fork();
  if (!child) {
    alarm(20);
    int ran;
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, defer, &ran) && !pthread_join(thread, NULL));
    printf("%d\n", regions + ran + defer_region());
    exit(0);
  }
  CHECK(waitpid(child, &status, 0) == child && status == 0);
  printf("%d\n", regions + defer_region());
}

SCENARIO(nowait_after_pause) {
  int regions = defer_region();
  CHECK(!omp_pause_resource(omp_pause_hard, omp_get_initial_device()));
  printf("%d\n", regions + defer_region());
}

static void *use_only_the_host(void *ran) {
  *(int *)ran = omp_get_max_threads() < 1;
  return NULL;
}

/* The arguments are what the threads do, and how many there are. */
SCENARIO(nowait_after_threads) {
  int regions = defer_region(), ran;
  void *(*work)(void *) = is_word(*arguments, "defer") ? defer : use_only_the_host;
  for (int i = 0; i < number_in(arguments[1]); i++) {
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, work, &ran) && !pthread_join(thread, NULL));
    regions += ran;
  }
  printf("%d\n", regions + defer_region());
}
