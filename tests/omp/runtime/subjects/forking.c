/* Scenarios that fork. The first argument of `fork` says what the parent does beforehand: nothing,
 * count (the devices) or map (a variable). */
#include <dlfcn.h>
#include <link.h>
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

static int sleep_in_loader(struct dl_phdr_info *object, size_t size, void *unused) {
  (void)object, (void)size, (void)unused;
  usleep(300);
  return 1;
}

static void *keep_using_loader(void *unused) {
  for (; !forks_are_over; usleep(100)) {
    dl_iterate_phdr(sleep_in_loader, NULL);
    void *library = dlopen("libresolv.so.2", RTLD_NOW);
    CHECK(library && !dlclose(library));
  }
  return unused;
}

/* Each child loads the image. */
SCENARIO(fork_beside_loader) {
  pthread_t thread;
  CHECK(!pthread_create(&thread, NULL, keep_using_loader, NULL));
  for (int i = 0, status; i < 20; i++) {
    pid_t child = fork();
    if (!child) {
      alarm(20);
      CHECK(add_and_read(&resident, 5) == 5);
      exit(0);
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
  }
  forks_are_over = true;
  pthread_join(thread, NULL);
}
