// Device code may use the addresses of constants that are not `declare target`.
#include <algorithm>
#include <array>

#include "../parts/expect.h"

namespace {

constexpr int LIMIT = 3;
constexpr std::array<int, 3> WEIGHTS{7, 8, 9};
constexpr long double HALVES[] = {0.5L, 1.5L, 2.5L};
const int TABLE[] = {10, 20, 30};
const int *const POINTERS[] = {&TABLE[2], &LIMIT, TABLE};
const char *const NAMES[] = {"a", "bc", "d"};

struct Link {
  int value;
  const Link *next;
};
const Link RING[] = {{1, RING + 1}, {2, RING}};

template <class Number> struct Stencil {
  static constexpr Number COEFFICIENTS[] = {1, -2, 4};
};

int look_up(int i) {
  return RING[i % 2].next->next->next->value + TABLE[i] + *POINTERS[i] + NAMES[i][0] +
         static_cast<int>(2 * HALVES[i]);
}

} // namespace

int main() {
  int found[3];
#pragma omp target teams distribute parallel for map(from : found)
  for (int i = 0; i < 3; i++) {
    found[i] = std::min(2 * i, LIMIT) + WEIGHTS[i] + look_up(i);
    for (int coefficient : Stencil<int>::COEFFICIENTS)
      found[i] += coefficient;
  }
  for (int i = 0; i < 3; i++)
    EXPECT(found[i], std::min(2 * i, LIMIT) + WEIGHTS[i] + look_up(i) + 3);
  return failures;
}
