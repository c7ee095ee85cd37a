// A combined loop runs each iteration once when a team has one thread, whatever its schedule, on
// the CPU device and in the host's version of the region.
//
// on: cpu
#include <omp.h>
#include <stdio.h>

enum { TRIPS = 37 };

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define CHECK(counter, ...)                                                                      \
  for (int shape = 0; shape < 12; shape++) {                                                     \
    int runs[TRIPS] = {0}, last = -1, wrong = 0, on_device = shape % 2;                          \
    PRAGMA(omp target teams distribute parallel for if (target : on_device)                   \
               num_teams(1 + shape / 4) thread_limit(1 + shape / 2 % 2) lastprivate(last)     \
               map(last) __VA_ARGS__)                                                            \
    for (counter i = 0; i < TRIPS; i++) {                                                        \
      runs[i] += omp_is_initial_device() != on_device;                                           \
      last = (int)i;                                                                             \
    }                                                                                            \
    for (int i = 0; i < TRIPS; i++)                                                              \
      wrong += runs[i] != 1;                                                                     \
    if (wrong || last != TRIPS - 1)                                                              \
      failures += printf("%s, shape %d: %d wrong, last %d\n", #__VA_ARGS__, shape, wrong, last); \
  }

int main(int count, char **words) {
  (void)words;
  int failures = 0;
  CHECK(int, schedule(static, 1))
  CHECK(unsigned long, schedule(monotonic : static, 1))
  CHECK(int, schedule(static, count))
  CHECK(long, schedule(static, 3))
  CHECK(int, schedule(static, 1) dist_schedule(static, 5))
  CHECK(int, schedule(static, 3) dist_schedule(static, 5))
  CHECK(int, schedule(dynamic) dist_schedule(static, 1))
  return failures != 0;
}
