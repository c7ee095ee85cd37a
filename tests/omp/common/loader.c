/* Tests when a wait for the dynamic loader causes a warning. A wrapper of dladdr simulates the
 * loader's lock: it blocks each caller until the test admits it. */
#include "support/test.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "omp/common/loader.h"

enum { SLEEP_US = 10000, SLEEPS_PAST_WARNING = 350, SLEEPS_TO_GIVE_UP = 6000 };

static atomic_int arrived, admitted, warnings;

int __wrap_dladdr(const void *address, Dl_info *info) {
  (void)address, (void)info;
  for (int ticket = ++arrived; admitted < ticket;)
    usleep(SLEEP_US / 10);
  return 0;
}

static void count_warning(enum lt_log_level level, const char *message) {
  warnings += level == LT_LOG_WARN && strstr(message, "another thread's dlopen");
}

static void *await(void *unused) {
  lt_omp_loader_await();
  return unused;
}

static pthread_t add_waiter(void) {
  int before = arrived;
  pthread_t thread;
  lt_omp_loader_note_registration();
  assert_int_equal(pthread_create(&thread, NULL, await, NULL), 0);
  while (arrived == before)
    usleep(SLEEP_US / 10);
  return thread;
}

static void admit(pthread_t oldest) {
  admitted++;
  pthread_join(oldest, NULL);
}

static void hold_until_warned(pthread_t stuck) {
  for (int i = 0; !warnings && i < SLEEPS_TO_GIVE_UP; i++)
    usleep(SLEEP_US);
  usleep(20 * SLEEP_US);
  admit(stuck);
}

static void short_waits_that_follow_without_a_gap_are_not_one_long_wait(void **state) {
  (void)state;
  warnings = 0;
  pthread_t oldest = add_waiter();
  for (int i = 0; i < SLEEPS_PAST_WARNING; i++) {
    pthread_t next = add_waiter();
    admit(oldest);
    oldest = next;
    usleep(SLEEP_US);
  }
  admit(oldest);
  assert_int_equal(warnings, 0);
}

static void a_long_wait_gets_one_warning(void **state) {
  (void)state;
  warnings = 0;
  for (int i = 0; i < 10; i++)
    admit(add_waiter());
  pthread_t first = add_waiter(), stuck = add_waiter();
  admit(first);
  hold_until_warned(stuck);
  assert_int_equal(warnings, 1);
}

/* Returns 10 times the number of warnings after a short wait, plus the number after a long wait. */
static int wait_twice_in_child(void) {
  admitted = arrived;
  warnings = 0;
  admit(add_waiter());
  usleep(SLEEPS_PAST_WARNING * SLEEP_US);
  int false_warnings = atomic_exchange(&warnings, 0);
  hold_until_warned(add_waiter());
  return 10 * false_warnings + warnings;
}

static void a_child_forked_during_a_wait_warns_only_of_its_own_waits(void **state) {
  (void)state;
  SKIP_UNLESS(!has_tsan(), "ThreadSanitizer stops a child that reuses a lost thread's stack");
  pthread_t waiter = add_waiter();
  pid_t child = fork();
  if (child == 0)
    _exit(wait_twice_in_child());
  admit(waiter);
  int status = 0;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_true(WIFEXITED(status));
  assert_int_equal(WEXITSTATUS(status), 1);
}

int main(void) {
  lt_log_set_sink(count_warning);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(short_waits_that_follow_without_a_gap_are_not_one_long_wait),
      cmocka_unit_test(a_long_wait_gets_one_warning),
      cmocka_unit_test(a_child_forked_during_a_wait_warns_only_of_its_own_waits),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
