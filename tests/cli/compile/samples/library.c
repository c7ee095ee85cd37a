/* This library holds the target region that main.c calls. The region calls libm. */
#include <math.h>

#include "place.h"

double wave(int i) { return exp(-0.01 * i) * sin(i) + powf((float)i, 1.5F) / 1000; }

double sum_waves(int n, enum place *where) {
  double sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) map(from : where[0 : 1])
  for (int i = 0; i < n; i++) {
    sum += wave(i);
    if (i == 0)
      *where = place();
  }
  return sum;
}
