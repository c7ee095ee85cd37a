/* Implements part.h: the shared library with device code that the scenarios open and close. */
#include "part.h"

#include <omp.h>
#include <pthread.h>
#include <sys/syscall.h>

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

const struct part part = {count, keep, twice, fetch, send_setting, leave_mapped};

static void *print_count(void *unused) {
  printf("thread %d\n", count(0));
  return unused;
}

/* Starts a thread that runs a region, and waits for it. If that wait would never end, waits for
 * Lighter's warning instead, prints it and exits. */
static void wait_for_thread(bool would_hang) {
  int ends[2];
  char message[512] = "";
  pthread_t thread;
  CHECK(!pipe(ends) && (!would_hang || dup2(ends[1], STDERR_FILENO) >= 0));
  CHECK(!pthread_create(&thread, NULL, print_count, NULL));
  CHECK(would_hang ? read(ends[0], message, sizeof message - 1) > 0 : !pthread_join(thread, NULL));
  printf("%s", message);
  if (would_hang) /* ThreadSanitizer would change the status of an _exit inside dlopen */
    syscall(SYS_exit_group, 0);
}

__attribute__((constructor)) static void on_load(void) {
  if (getenv("PART_OFFLOADS"))
    printf("constructor %d\n", count(0));
  if (getenv("PART_WAITS_FOR_THREAD"))
    wait_for_thread(!getenv("PART_OFFLOADS"));
}

/* Its priority makes this destructor run after the library has unregistered its images. */
__attribute__((destructor(101))) static void on_unload(void) {
  if (getenv("PART_OFFLOADS"))
    printf("destructor %d\n", count(0));
}
