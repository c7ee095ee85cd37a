// A region that the host and the device read differently stops the build.
// on: gfx90a
// levels: -O1
// flags: -fopenmp-version=52
// refused: clang 22
// clang-format off
int regions(int threads, int value) {
#pragma omp metadirective when(device = {kind(nohost)} : nothing) otherwise(target map(value)) // refused
  value++;
#pragma omp target map(value) // refused
#pragma omp metadirective when(device = {kind(nohost)} : nothing) otherwise(parallel num_threads(threads))
  value = 1;
  return value;
}
