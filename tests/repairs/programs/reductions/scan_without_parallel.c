// clang would give each thread a buffer of its own for this scan.
// refused: write `parallel for reduction(inscan, ...)`
// levels: -O1
int main(void) {
  int sums[100], sum = 0;
#pragma omp target parallel map(sums, sum)
#pragma omp for reduction(inscan, + : sum) // refused
  for (int i = 0; i < 100; i++) {
    sum += i;
#pragma omp scan inclusive(sum)
    sums[i] = sum;
  }
  return sums[99] != 4950;
}
