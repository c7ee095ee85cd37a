// clang gives a task the host's address of a mapped global, unless a clause names it.
// on: cpu
// refused: add shared(count) to the task
int main(void) {
  static int count;
#pragma omp target map(count)
#pragma omp task
  count++; // refused
  return count;
}
