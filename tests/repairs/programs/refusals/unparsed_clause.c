// clang's parser never gets past a clause that it knows only by name.
// on: cpu
// flags: -fopenmp-version=60
// refused: does not implement this clause
int main(void) {
  int count = 0;
#ifndef __clang_analyzer__                         // clang-tidy would never end either
#pragma omp target parallel safesync(1) map(count) // refused
#endif
  count = 1;
  return count;
}
