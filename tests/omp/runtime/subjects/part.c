/* Implements part.h: the shared library with device code that the scenarios open and close. */
#include "part.h"

#include <omp.h>
#include <pthread.h>

static int calls;
__attribute__((weak)) int part_setting;
#pragma omp declare target(calls, part_setting)

static int count(int device) {
  int result = -1;
#pragma omp target device(device) map(from : result)
  result = omp_is_initial_device() ? 0 : ++calls;
  return result;
}

static void keep(int *value) {
#pragma omp target enter data map(to : value[0 : 1])
}

static void twice(int *value) {
#pragma omp target map(value[0 : 1])
  *value *= 2;
}

static void fetch(int *value) {
#pragma omp target exit data map(from : value[0 : 1])
}

static int send_setting(void) {
  int seen = -1;
#pragma omp target update to(part_setting)
#pragma omp target map(from : seen)
  seen = omp_is_initial_device() ? -1 : part_setting;
  return seen;
}

static int leave_mapped(void) {
  static int own;
  int was_present = omp_target_is_present(&own, 0);
  keep(&own);
  return was_present;
}

static int add_to_setting(int amount) {
  int sum = -1;
#pragma omp target map(from : sum)
  sum = omp_is_initial_device() ? -1 : (part_setting += amount);
  return sum;
}

static void (*when_closed)(void);

static void call_when_closed(void (*function)(void)) { when_closed = function; }

__attribute__((destructor)) static void before_unregistering(void) {
  if (when_closed)
    when_closed();
}

const struct part part = {count,        keep,         twice,          fetch,
                          send_setting, leave_mapped, add_to_setting, call_when_closed};

static void *print_count(void *unused) {
  printf("thread %d\n", count(0));
  return unused;
}

static void *count_quietly(void *unused) {
  CHECK(count(0) > 0);
  return unused;
}

static void wait_for_thread(void) {
  pthread_t thread;
  CHECK(!pthread_create(&thread, NULL, print_count, NULL) && !pthread_join(thread, NULL));
}

static void wait_for_team(void) {
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 1)
    print_count(NULL);
}

static void wait_for_nowait(void) {
  int result = -1;
#pragma omp target nowait map(from : result)
  result = omp_is_initial_device() ? 0 : ++calls;
#pragma omp taskwait
  printf("thread %d\n", result);
}

/* Lets another thread begin to load the image or the driver, and then needs them too. */
static void race_with_thread(void) {
  pthread_t thread;
  CHECK(!pthread_create(&thread, NULL, count_quietly, NULL));
  usleep(100000);
  CHECK(count(0) > 0 && !pthread_join(thread, NULL));
}

__attribute__((constructor)) static void on_load(void) {
  const char *awaited = getenv("PART_WAITS_FOR");
  if (getenv("PART_OFFLOADS"))
    printf("constructor %d\n", count(0));
  if (is_word(awaited, "thread"))
    wait_for_thread();
  if (is_word(awaited, "team"))
    wait_for_team();
  if (is_word(awaited, "nowait"))
    wait_for_nowait();
  if (is_word(awaited, "race"))
    race_with_thread();
}

/* Its priority makes this destructor run after the library has unregistered its images. */
__attribute__((destructor(101))) static void on_unload(void) {
  if (getenv("PART_OFFLOADS"))
    printf("destructor %d\n", count(0));
}
