// Loops with several exits keep their lane masks, however many masks the earlier code needs.
// on: gfx90a
// levels: -O0
#include <utility>

#include "../parts/expect.h"

enum { THREADS = 64, TESTS_IN_LOOP = 40, MOST_TESTS_BEFORE = 32 };

template <int... before, int... inside>
static int search(int thread, std::integer_sequence<int, before...> /*before*/,
                  std::integer_sequence<int, inside...> /*inside*/) {
  int sum = 0;
  ((thread % (before + 2) == 1 ? sum += before : 0), ...);
  for (int i = 0; i < 50; i++) {
    if (i == thread % 17)
      return sum + i * 3;
    (((thread + i) % (inside + 2) == 1 ? sum += inside : 0), ...);
    if (i + 3 == thread % 23)
      break;
    if (sum % 31 == 7)
      goto found;
  }
  sum += 1000;
found:
  return sum * 2;
}

template <int tests> static int search(int thread) {
  return search(thread, std::make_integer_sequence<int, tests>(),
                std::make_integer_sequence<int, TESTS_IN_LOOP>());
}

template <int... tests>
static long search_all(int thread, std::integer_sequence<int, tests...> /*tests*/) {
  return (search<tests>(thread) + ...);
}

int main() {
  using Counts = std::make_integer_sequence<int, MOST_TESTS_BEFORE>;
  long sums[THREADS];
#pragma omp target parallel for map(from : sums)
  for (int thread = 0; thread < THREADS; thread++)
    sums[thread] = search_all(thread, Counts());
  for (int thread = 0; thread < THREADS; thread++)
    EXPECT(sums[thread], search_all(thread, Counts()));
  return failures;
}
