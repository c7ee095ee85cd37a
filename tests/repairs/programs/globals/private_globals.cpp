// Constructs inside one that makes a `declare target` variable private use that private copy.
#include "../parts/expect.h"

enum { TRIPS = 200 };

int total, pair[2];
#pragma omp declare target(total, pair)

int main() {
  int wrong = 0;
#pragma omp target parallel
#pragma omp for reduction(+ : total, pair)
  for (int i = 0; i < TRIPS; i++) {
#pragma omp parallel num_threads(1) reduction(+ : total)
#pragma omp masked
    total++;
#pragma omp parallel num_threads(1)
#pragma omp critical
    pair[1] += 2;
  }
#pragma omp target teams distribute num_teams(2) private(total) reduction(+ : wrong)
  for (int i = 0; i < 4; i++) {
    total = i;
#pragma omp parallel for
    for (int k = 0; k < 40; k++)
#pragma omp atomic
      total++;
    wrong += total != i + 40;
  }
#pragma omp target update from(total, pair)
  EXPECT(total, TRIPS);
  EXPECT(pair[1], 2 * TRIPS);
  EXPECT(wrong, 0);
  return failures;
}
