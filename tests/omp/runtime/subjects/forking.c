/* Scenarios that fork. The first argument of `fork` says what the parent does beforehand: nothing,
 * count (the devices) or map (a variable). */
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>

#include "subject.h"

static int add_and_read(int *value, int amount) {
  int result = 0;
#pragma omp target map(value[0 : 1]) map(from : result)
  result = omp_is_initial_device() ? -1 : (*value += amount);
  return result;
}

SCENARIO(fork) {
  int value = 1, status;
  if (is_word(*arguments, "count"))
    CHECK(omp_get_num_devices() == 1);
  if (is_word(*arguments, "map")) {
#pragma omp target enter data map(to : value)
    CHECK(add_and_read(&value, 10) == 11);
  }
  pid_t child = fork();
  CHECK(child >= 0);
  if (!child) {
    if (!arguments[1]) /* else the child only exits */
      printf("child %d\n", add_and_read(&value, 100));
    return;
  }
  CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status));
  printf("status %d, parent %d\n", WEXITSTATUS(status), add_and_read(&value, 1000));
}

static atomic_int regions_run;
static atomic_bool forks_are_over;
static int resident;

static void *keep_offloading(void *unused) {
  for (int own = 0; !forks_are_over; regions_run++) {
    int expected = own + 1;
    CHECK(add_and_read(&own, 1) == expected);
#pragma omp target update from(resident)
    omp_target_free(omp_target_alloc(64, 0), 0);
  }
  return unused;
}

/* Prints how many children offloaded, and how many were refused. */
SCENARIO(fork_under_load) {
  enum { CHILDREN = 40 };
  int outcomes[2] = {0}, status;
  pthread_t thread;
#pragma omp target enter data map(to : resident)
  CHECK(!pthread_create(&thread, NULL, keep_offloading, NULL));
  for (int i = 0; i < CHILDREN; i++) {
    for (int before = regions_run; regions_run == before;)
      sched_yield();
    pid_t child = fork();
    if (!child) {
      alarm(60);
      CHECK(add_and_read(&resident, 5) == 5 && add_and_read(&i, 0) == i);
      _exit(0);
    }
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) <= 1);
    outcomes[WEXITSTATUS(status)]++;
  }
  forks_are_over = true;
  pthread_join(thread, NULL);
  printf("%d worked, %d refused\n", outcomes[0], outcomes[1]);
}
