// A struct that no clause names is mapped with the mappers of its members.
#include "parts/expect.h"

struct vector {
  int count, *items;
};
#pragma omp declare mapper(struct vector v) map(v, v.items[0 : v.count])

struct state {
  int step;
  struct vector first, second;
};

int main(void) {
  int first[2] = {1, 2}, second[2] = {0};
  struct state state = {3, {2, first}, {2, second}};
#pragma omp target
  state.second.items[1] = state.first.items[1] * state.step;
  EXPECT(second[1], 6);
#pragma omp parallel num_threads(1)
#pragma omp target
  state.first.items[0] = state.second.items[1] + 1;
  EXPECT(first[0], 7);
  return failures;
}
