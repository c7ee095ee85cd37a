// A `firstprivate` and `lastprivate` variable is refused: clang loses its last value.
// refused: put both clauses on the loop inside
int main(void) {
  int value = 3;
#pragma omp target parallel for firstprivate(value) lastprivate(value) // refused
  for (int i = 0; i < 20; i++)
    value = i;
  return value;
}
