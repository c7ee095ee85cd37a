// Defines the device functions of callees.h.
#include "callees.h"

void add_bins(int *into, const int *from) {
  for (int i = 0; i < 3; i++)
    into[i] += from[i];
}

void count_key(int *counts, int key) { counts[key % 3]++; }

void deposit(float *into, double amount) {
#pragma omp atomic
  *into += amount; // NOLINT(bugprone-narrowing-conversions): the types differ on purpose
}

// Leaves 29 and 7.5, and returns 29 + 12.
__attribute__((noinline)) long update_in_every_way(long *number, double *real) {
  long before, after;
#pragma omp atomic write
  *number = 5;
#pragma omp atomic
  *number += 9;
#pragma omp atomic
  *number -= 2;
#pragma omp atomic capture
  {
    before = *number;
    *number |= 3;
  }
#pragma omp atomic
  *number &= 13;
#pragma omp atomic
  *number ^= 2;
#pragma omp atomic
  *number *= 2;
#pragma omp atomic compare
  *number = *number > 29 ? 29 : *number;
#pragma omp atomic compare
  *number = *number < -3 ? -3 : *number;
#pragma omp atomic compare
  *number = *number == 28 ? 0 : *number;
#pragma omp atomic read
  after = *number;
#pragma omp atomic
  *real += 2.5;
#pragma omp atomic compare
  *real = *real > 7.5 ? 7.5 : *real;
  return before + after;
}
