/* Tests lt_once, the locks and the pool of worker threads, and how each behaves across a fork. */
#include "support/threads.h"

#include <sched.h>

#include "base/fork.h"
#include "base/once.h"
#include "base/parallel.h"
#include "base/thread.h"

static atomic_int runs, arrivals;

static lt_status fail_once_all_have_arrived(void *unused) {
  (void)unused;
  runs++;
  while (arrivals < TEST_THREADS)
    sched_yield();
  return lt_fail(LT_ERR_NOT_FOUND, "no driver");
}

static bool use_once(void *once) {
  arrivals++;
  lt_status outcome = lt_once(once, fail_once_all_have_arrived, NULL);
  return outcome && !strcmp(outcome->text, "no driver");
}

static void racing_threads_share_one_run_and_its_failure(void **state) {
  (void)state;
  struct lt_once once = {0};
  test_race(use_once, &once);
  assert_true(use_once(&once));
  assert_int_equal(runs, 1);
}

static struct lt_once stuck;
static atomic_bool has_entered, may_leave;

static lt_status block_in_parent(void *in_parent) {
  has_entered = true;
  while (in_parent && !may_leave)
    sched_yield();
  return NULL;
}

static void *start_stuck(void *in_parent) {
  return (void *)lt_once(&stuck, block_in_parent, in_parent);
}
static bool child_gets_through(void) { return !start_stuck(NULL); }

static void a_child_does_not_wait_for_its_parents_once(void **state) {
  pthread_t thread;
  pthread_create(&thread, NULL, start_stuck, (void *)state);
  while (!has_entered)
    sched_yield();
  test_in_child(child_gets_through);
  may_leave = true;
  pthread_join(thread, NULL);
}

static struct lt_fork_lock outer, inner;
static long first, second; /* equal whenever `outer` is free */

static bool count_under_locks(void *rounds) {
  for (long i = 0; i < *(long *)rounds; i++) {
    lt_fork_lock_acquire(&outer);
    first++;
    lt_fork_lock_acquire(&inner);
    second++;
    lt_fork_lock_release(&inner);
    lt_fork_lock_release(&outer);
  }
  return true;
}

static void locks_exclude(void **state) {
  (void)state;
  test_race(count_under_locks, &(long){50000});
  assert_int_equal(first, TEST_THREADS * 50000);
}

static atomic_bool stop_counting;

static void *count_until_stopped(void *unused) {
  while (!stop_counting)
    count_under_locks(&(long){1});
  return unused;
}

static bool child_finds_consistent_data(void) {
  return first == second && count_under_locks(&(long){1});
}

static void a_child_finds_nested_locks_free_and_their_data_consistent(void **state) {
  (void)state;
  pthread_t thread;
  pthread_create(&thread, NULL, count_until_stopped, NULL);
  for (int i = 0; i < 100; i++)
    test_in_child(child_finds_consistent_data);
  stop_counting = true;
  pthread_join(thread, NULL);
}

enum { PIECES = 500 };

struct job {
  atomic_int next;
  int done[PIECES];
};

static void take_pieces(void *argument) {
  struct job *job = argument;
  for (int piece; (piece = job->next++) < PIECES;)
    job->done[piece]++;
}

static bool run_jobs(void *unused) {
  (void)unused;
  for (int round = 0; round < 200; round++) {
    struct job job = {0};
    lt_parallel_run(4, take_pieces, &job);
    for (int piece = 0; piece < PIECES; piece++)
      if (job.done[piece] != 1)
        return false;
  }
  return true;
}

static void concurrent_jobs_are_each_done_whole(void **state) {
  (void)state;
  test_race(run_jobs, NULL);
}

static void wait_for_two_threads(void *present) {
  ++*(atomic_int *)present;
  while (*(atomic_int *)present < 2)
    sched_yield();
}

static bool a_worker_joins(void) {
  atomic_int present = 0;
  lt_parallel_run(2, wait_for_two_threads, &present);
  return present == 2;
}

static void workers_join_and_a_child_gets_its_own(void **state) {
  (void)state;
  SKIP_UNLESS(lt_thread_cores() > 1, "the process has one core");
  assert_true(a_worker_joins());
  test_in_child(a_worker_joins);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(racing_threads_share_one_run_and_its_failure),
      cmocka_unit_test(a_child_does_not_wait_for_its_parents_once),
      cmocka_unit_test(locks_exclude),
      cmocka_unit_test(a_child_finds_nested_locks_free_and_their_data_consistent),
      cmocka_unit_test(concurrent_jobs_are_each_done_whole),
      cmocka_unit_test(workers_join_and_a_child_gets_its_own),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
