// Detached tasks in recursion, in a nested region, in numbers, and fulfilled by a destructor.
// on: sm_90 gfx90a
// flags: -gline-tables-only
#include <omp.h>

#include "../parts/expect.h"

struct FulfilAtEnd {
  omp_event_handle_t *event;
  bool is_copy = false;
  explicit FulfilAtEnd(omp_event_handle_t *handle) : event(handle) {}
  FulfilAtEnd(const FulfilAtEnd &other) : event(other.event), is_copy(true) {}
  ~FulfilAtEnd() {
    if (is_copy)
      omp_fulfill_event(*event);
  }
};

// NOLINTBEGIN(clang-analyzer-deadcode.DeadStores): deferred tasks read the values
static int count_down(int depth) {
  if (!depth)
    return 0;
  int result = 0, below = 0;
  omp_event_handle_t event;
#pragma omp task detach(event) depend(out : below)
  {
  }
#pragma omp task depend(in : below) shared(result, below)
  result = below + 1;
#pragma omp task if (0) shared(below) // or its taskwait would wait for the two above
  below = count_down(depth - 1);
  FulfilAtEnd guard(&event);
#pragma omp task firstprivate(guard)
  {
  }
#pragma omp taskwait
  return result;
}

int main() {
  int depths[5] = {};
#pragma omp target teams distribute parallel for num_teams(2) map(depths)
  for (int i = 0; i < 5; i++)
    depths[i] = count_down(i);
  for (int i = 0; i < 5; i++)
    EXPECT(depths[i], i);

  int sum = 0, in_region = 0;
#pragma omp target map(sum, in_region)
  {
    int value = 0;
#pragma omp taskgroup task_reduction(+ : sum)
    for (int i = 0; i < 200; i++) {
      omp_event_handle_t event;
#pragma omp task detach(event) depend(out : value)
      {
      }
#pragma omp task depend(in : value) in_reduction(+ : sum) shared(value)
      sum += value;
      value = 2;
      omp_fulfill_event(event);
#pragma omp taskwait
      value = 0;
    }
    omp_event_handle_t event;
#pragma omp task detach(event) depend(out : value)
    {
    }
#pragma omp task depend(in : value) shared(value, in_region)
#pragma omp parallel num_threads(3) reduction(+ : in_region)
#pragma omp parallel
    in_region += value * count_down(1);
    value = 5;
    omp_fulfill_event(event);
  }
  EXPECT(sum, 400);
  EXPECT(in_region, 15);
  return failures;
}
// NOLINTEND(clang-analyzer-deadcode.DeadStores)
