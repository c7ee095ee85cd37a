/* Scenarios with several exit handlers, and with `exit` in a signal handler. */
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>

#include "subject.h"

static int value;
static bool has_ordered_handlers;

/* The value stays on the device, so the host cannot run the region instead. */
static void add_one(void) {
#pragma omp target map(value)
  value += !omp_is_initial_device();
}

static void keep_value(void) {
#pragma omp target enter data map(to : value)
  add_one();
}

static void add_and_print(const char *name) {
  add_one();
#pragma omp target update from(value)
  printf("%s %d\n", name, value);
}

static void early(void) { add_and_print("early"); }
static void middle(void) { add_and_print("middle"); }
static void late(void) { add_and_print("late"); }
static void nothing(void) {}

static void with_status(int status, void *unused) {
  (void)unused;
  CHECK(status == 42);
  add_and_print("on_exit");
}

__attribute__((destructor)) static void destructor(void) {
  if (has_ordered_handlers)
    add_and_print("destructor");
}

static void *exit_with_42(void *unused) {
  (void)unused;
  exit(42);
}

/* The argument says who exits. With "many_handlers", libc keeps them in several blocks. */
SCENARIO(ordered_handlers) {
  has_ordered_handlers = true;
  CHECK(!atexit(early) && !on_exit(with_status, NULL));
  for (int i = 0; i < 100 && is_word(*arguments, "many_handlers"); i++)
    CHECK(!atexit(nothing));
  CHECK(!atexit(middle));
  keep_value();
  CHECK(!atexit(late));
  pthread_t thread;
  if (is_word(*arguments, "thread"))
    CHECK(!pthread_create(&thread, NULL, exit_with_42, NULL) && !pthread_join(thread, NULL));
  exit(42);
}

static void exit_on(int signal) {
  (void)signal;
  exit(0); /* NOLINT(bugprone-signal-handler): programs do this */
}

static void *buffer;

static void release(void) {
#pragma omp target exit data map(delete : value)
  omp_target_free(buffer, 0);
}

static _Noreturn void offload_until_signal(const char *work, int microseconds) {
  alarm(20);
  keep_value();
#pragma omp target update from(value)
  CHECK(value == 1);
  buffer = omp_target_alloc(8, 0);
  CHECK(!is_word(work, "release") || !atexit(release));
  signal(SIGINT, exit_on);
  timer_t timer;
  CHECK(!timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = SIGINT}, &timer));
  for (int round = 0, row[100] = {0};; round++) {
    if (round == 2)
      timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000L * microseconds}, NULL);
    if (is_word(work, "deferred")) {
#pragma omp target map(row) nowait
      row[0]++;
#pragma omp taskwait
    } else {
#pragma omp target map(row)
      row[0]++;
    }
  }
}

/* Prints how many children ended with their own status, and how many with an error. */
SCENARIO(exit_on_signal) {
  int outcomes[2] = {0}, status;
  for (int i = 0; i < 6; i++) {
    pid_t child = fork();
    if (!child)
      offload_until_signal(*arguments, 1000 + 337 * i);
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) <= 1);
    outcomes[WEXITSTATUS(status)]++;
  }
  printf("%d ended, %d refused\n", outcomes[0], outcomes[1]);
}

static void fetch(void) {
#pragma omp target exit data map(from : value)
  printf("value %d\n", value);
}

/* The tool "interrupt" raises the signal first, in the middle of the second region. */
SCENARIO(fetch_after_signal) {
  signal(SIGINT, SIG_IGN);
  keep_value();
  CHECK(!atexit(fetch));
  signal(SIGINT, exit_on);
  add_one();
  raise(SIGINT);
}

/* The copy is large enough to be shared among threads. */
SCENARIO(end_main_after_large_copy) {
  static unsigned char bytes[64 << 20];
#pragma omp target map(bytes)
  bytes[0] = !omp_is_initial_device();
  printf("copied %d\n", bytes[0]);
  pthread_exit(NULL);
}
