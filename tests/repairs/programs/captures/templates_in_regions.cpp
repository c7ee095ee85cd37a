// A template of the standard library may be first used in a region or a lambda of a device's
// function.
#include <utility>

#include "../parts/expect.h"

#pragma omp declare target
struct Pair {
  int first, second;
};
struct Single {
  int only;
};

static void exchange(Pair *pairs, Single *singles) {
#ifndef __clang_analyzer__ // clang-tidy has the fault too, and no plugin
#pragma omp parallel num_threads(1)
  std::swap(pairs[0], pairs[1]);
  [=] { std::swap(singles[0], singles[1]); }();
#endif
}

static int after_them = 5;
#pragma omp end declare target

int main() {
  Pair pairs[2] = {{1, 2}, {3, 4}};
  Single singles[2] = {{6}, {7}};
  after_them = 0;
#pragma omp target map(pairs, singles)
  {
    exchange(pairs, singles);
    pairs[1].first += after_them;
  }
  EXPECT(pairs[0].second, 4);
  EXPECT(pairs[1].first, 6);
  EXPECT(singles[0].only, 7);
  return failures;
}
