/* Tests tasks, which a GPU runs at once on the thread that creates them. */
#include "device/device.h"

REGION_TEST(each_thread_may_make_tasks) {
  int self = omp_get_thread_num(), *cell = &team->cells[self];
#pragma omp task depend(out : *cell) firstprivate(self) final(true)
  {
    *cell = self++;
    REQUIRE(omp_in_explicit_task() && omp_in_final());
  }
#pragma omp task depend(inout : *cell) untied
  {
    *cell *= 2;
#pragma omp taskyield
    *cell += 1;
  }
#pragma omp task depend(inout : *cell) if (false)
  *cell *= 3;
#pragma omp taskwait
  REQUIRE(*cell == 6 * self + 3 && !omp_in_explicit_task() && !omp_in_final());
}

TEST(a_taskloop_divides_as_its_clauses_say) {
  int tasks[3] = {0}, sum = 0, last = 0;
#pragma omp target map(tasks, sum, last)
  {
    int is_first = 1;
#pragma omp taskloop num_tasks(4) firstprivate(is_first) lastprivate(last) shared(tasks)
    for (int i = 0; i < 22; i++) {
      tasks[0] += is_first;
      is_first = 0;
      last = i;
    }
#pragma omp taskloop grainsize(5) firstprivate(is_first) shared(tasks)
    for (int i = 44; i > 0; i -= 2) {
      tasks[1] += is_first;
      is_first = 0;
    }
#pragma omp taskloop grainsize(strict : 5) firstprivate(is_first) reduction(+ : sum) shared(tasks)
    for (int i = 0; i < 22; i++) {
      tasks[2] += is_first;
      is_first = 0;
      sum += i;
    }
  }
  assert_memory_equal(tasks, ((int[]){4, 4, 5}), sizeof tasks);
  assert_int_equal(sum, 231);
  assert_int_equal(last, 21);
}

TEST(tasks_take_part_in_reductions) {
  int in_group = 1, in_region = 1;
#pragma omp target map(in_group, in_region)
  {
#pragma omp taskgroup task_reduction(+ : in_group)
    for (int i = 0; i < 5; i++) {
#pragma omp task in_reduction(+ : in_group)
      in_group += i;
    }
#pragma omp parallel num_threads(40) reduction(task, + : in_region)
#pragma omp task in_reduction(+ : in_region)
    in_region += 2;
  }
  assert_int_equal(in_group, 11);
  assert_int_equal(in_region, 81);
}

int run_tasks(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_thread_may_make_tasks),
      cmocka_unit_test(a_taskloop_divides_as_its_clauses_say),
      cmocka_unit_test(tasks_take_part_in_reductions),
  };
  return cmocka_run_group_tests_name("tasks", tests, prove_device, NULL);
}
