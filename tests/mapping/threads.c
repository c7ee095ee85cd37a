/* Tests host threads that map and launch concurrently. The threads count their errors, since
 * cmocka's assertions work on one thread only. No later test may use `nowait`, because libomp ends
 * its helper threads when any thread that has called it exits. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "mapping.h"

enum { THREADS = 4, ROUNDS = 200 };

static atomic_int errors;

/* If these constructs bound to the host's team, the loop would be divided among its threads and the
 * task deferred past the end of the region. */
#pragma omp begin declare target
static void count_alone(int *count) {
  *count = omp_get_thread_num() + omp_get_num_threads();
#pragma omp for nowait
  for (int i = 0; i < 10; i++)
    *count += 10;
#pragma omp task
  *count += 1000;
}
#pragma omp end declare target

TEST(a_region_does_not_bind_to_the_encountering_team) {
  int counts[3] = {0};
#pragma omp parallel for num_threads(2)
  for (int i = 0; i < 2; i++) {
#pragma omp target map(counts[i : 1])
    count_alone(&counts[i]);
  }
#pragma omp target nowait map(counts[2 : 1])
  count_alone(&counts[2]);
#pragma omp taskwait
  assert_memory_equal(counts, ((int[]){1101, 1101, 1101}), sizeof counts);
}

/* libomp aborts if a task is made for its helper threads while one of them is in another team. */
TEST(deferred_regions_may_start_teams_while_more_are_submitted) {
  enum { REGIONS = 300, LENGTH = 4 };
  static int rows[REGIONS][LENGTH];
  for (int i = 0; i < REGIONS; i++) {
    int *row = rows[i];
    if (i % 2) {
#pragma omp target teams distribute parallel for nowait map(row[0 : LENGTH]) thread_limit(2)
      for (int j = 0; j < LENGTH; j++)
        row[j] += i + j;
    } else {
#pragma omp target parallel for nowait map(row[0 : LENGTH]) num_threads(2)
      for (int j = 0; j < LENGTH; j++)
        row[j] += i + j;
    }
    sched_yield();
  }
#pragma omp taskwait
  for (int i = 0; i < REGIONS; i++)
    assert_memory_equal(rows[i], ((int[]){i, i + 1, i + 2, i + 3}), sizeof *rows);
}

static void run_threads_of(void *(*work)(void *)) {
  pthread_t threads[THREADS];
  errors = 0;
  for (intptr_t i = 0; i < THREADS; i++)
    assert_int_equal(pthread_create(&threads[i], NULL, work, (void *)i), 0);
  for (int i = 0; i < THREADS; i++)
    assert_int_equal(pthread_join(threads[i], NULL), 0);
  assert_int_equal(errors, 0);
}

/* `large` is too large for a GPU's scratch memory, and `small` fits. */
enum { LARGE = 20000, SMALL = 16 };
static int large[LARGE], small[SMALL];

static void *read_shared_tables(void *number) {
  for (int round = 0; round < ROUNDS; round++) {
    bool is_large = (round + (intptr_t)number) % 3 == 0;
    int *table = is_large ? large : small, length = is_large ? LARGE : SMALL, ends = 0;
#pragma omp target map(to : table[0 : length]) map(from : ends)
    ends = table[0] + table[length - 1];
    errors += ends != length + 1;
  }
  return NULL;
}

TEST(no_thread_sees_a_mapping_before_it_is_filled) {
  count_from(1, large, LARGE);
  count_from(1, small, SMALL);
  run_threads_of(read_shared_tables);
  assert_false(is_present(large) || is_present(small));
}

static int counters[THREADS];

static void *increment_own_counter(void *number) {
  int index = (int)(intptr_t)number;
  for (int round = 0; round < ROUNDS; round++) {
#pragma omp target data map(counters) if (round % 2)
#pragma omp target map(counters)
    counters[index]++;
  }
  return NULL;
}

TEST(no_result_is_lost_between_a_last_exit_and_a_first_entry) {
  run_threads_of(increment_own_counter);
  for (int i = 0; i < THREADS; i++)
    assert_int_equal(counters[i], ROUNDS);
  assert_false(is_present(counters));
}

static struct {
  int *values;
} view = {small};

static void *read_through_pointer(void *unused) {
  for (int round = 0; round < ROUNDS; round++) {
    int last = 0;
    uintptr_t address = 0;
#pragma omp target map(to : view, view.values[0 : SMALL]) map(from : last, address)
    {
      last = view.values[SMALL - 1];
      address = (uintptr_t)view.values;
    }
    errors += last != SMALL || address == (uintptr_t)small;
  }
  return unused;
}

TEST(no_thread_sees_a_pointer_before_it_is_attached) {
  count_from(1, small, SMALL);
  run_threads_of(read_through_pointer);
#pragma omp target data map(to : view)
  run_threads_of(read_through_pointer);
  assert_false(is_present(&view) || is_present(small));
}

static void *reduce(void *number) {
  long scale = (intptr_t)number + 1;
  for (int round = 0; round < 10; round++) {
    long sum = round;
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (int i = 1; i <= 200; i++)
      sum += i * scale;
    errors += sum != round + 20100 * scale;
  }
  return NULL;
}

TEST(reductions_of_one_kernel_do_not_mix) { run_threads_of(reduce); }

int run_threads(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_region_does_not_bind_to_the_encountering_team),
      cmocka_unit_test(deferred_regions_may_start_teams_while_more_are_submitted),
      cmocka_unit_test(no_thread_sees_a_mapping_before_it_is_filled),
      cmocka_unit_test(no_result_is_lost_between_a_last_exit_and_a_first_entry),
      cmocka_unit_test(no_thread_sees_a_pointer_before_it_is_attached),
      cmocka_unit_test(reductions_of_one_kernel_do_not_mix),
  };
  return cmocka_run_group_tests_name("threads", tests, set_up, NULL);
}
