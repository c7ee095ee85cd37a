// A `teams loop` of its own runs every iteration, tasks work in and before teams, and a parallel
// region can share a struct that was passed by value.
#include "../parts/expect.h"

enum { TRIPS = 150 };

static void count(int *runs) { ++*runs; }

static int through_task(int value) {
  int result = 0;
#pragma omp task shared(result, value)
  result = value + 1;
#pragma omp taskwait
  return result;
}

// Each thread's variables are its own, though the task that shares them is made in line.
static void tasks_in_threads(void) {
  int results[TRIPS], wrong = 0;
#pragma omp target teams distribute parallel for map(from : results)
  for (int i = 0; i < TRIPS; i++)
    results[i] = through_task(i);
  for (int i = 0; i < TRIPS; i++)
    wrong += results[i] != i + 1;
  EXPECT(wrong, 0);
}

static void reduce_after_tasks(void) {
  for (int round = 0; round < 20; round++) {
    int sum = 0;
#pragma omp target parallel num_threads(7) map(sum)
#pragma omp task shared(sum)
#pragma omp atomic
    sum++;
    sum = 0;
#pragma omp target teams num_teams(2) reduction(+ : sum)
#pragma omp distribute parallel for reduction(+ : sum)
    for (int i = 0; i < 2; i++)
      sum += i + 1;
    EXPECT(sum, 3);
  }
}

struct wide {
  long of[40];
};

/* NOLINTNEXTLINE(misc-no-recursion): that keeps it a call */
static long sum_by_value(struct wide wide, int depth) {
  long sum = depth ? sum_by_value(wide, depth - 1) : 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < 40; i++)
    sum += wide.of[i];
  return sum;
}

static void shared_parameter(void) {
  struct wide wide = {{1, [39] = 2}};
  long sum = 0;
#pragma omp target map(sum)
  sum = sum_by_value(wide, 1);
  EXPECT(sum, 6);
}

static void nested_in_serial(int is_parallel) {
  int sum = 0;
#pragma omp target teams distribute parallel for num_teams(1) if (parallel : is_parallel) map(sum)
  for (int i = 0; i < 4; i++) {
#pragma omp parallel for
    for (int j = 0; j < 2; j++)
#pragma omp atomic
      sum++;
  }
  EXPECT(sum, 8);
}

int main(void) {
  nested_in_serial(0);
  shared_parameter();
  tasks_in_threads();
  reduce_after_tasks();
  int runs[TRIPS] = {0}, sum = 0, tasks = 0, wrong = 0;
#pragma omp target map(runs)
#pragma omp teams loop
  for (long i = 0; i < TRIPS; i++)
    count(&runs[i]);
#pragma omp target map(runs, sum)
#pragma omp teams loop num_teams(2) thread_limit(1) reduction(+ : sum)
  for (int i = 0; i < TRIPS; i++) {
    sum += i;
#pragma omp parallel num_threads(1)
    count(&runs[i]);
  }
  for (int i = 0; i < TRIPS; i++)
    wrong += runs[i] != 2;
  EXPECT(wrong, 0);
  EXPECT(2 * sum, TRIPS * (TRIPS - 1));

  for (int on_device = 0; on_device < 2; on_device++) {
#pragma omp target teams distribute if (on_device) num_teams(1) thread_limit(64) map(tasks)
    for (int i = 0; i < 3; i++) {
#pragma omp task shared(tasks)
#pragma omp atomic
      tasks++;
#pragma omp taskwait
    }
#pragma omp target teams distribute if (on_device) map(tasks)
    for (int i = 0; i < 3; i++) {
#pragma omp taskloop shared(tasks)
      for (int j = 0; j < 2; j++)
#pragma omp atomic
        tasks++;
    }
  }
  EXPECT(tasks, 18);
  return failures;
}
