// clang keeps the last value in the kernel's own copy.
// refused: put both clauses on the loop inside
int main(void) {
  int value = 3;
#pragma omp target parallel for firstprivate(value) lastprivate(value) // refused
  for (int i = 0; i < 20; i++)
    value = i;
  return value;
}
