/* This loop asks for vectorisation, and no compiler can vectorise it. */
#pragma omp begin declare target
__attribute__((noinline)) void step(volatile int *count) { ++*count; }
#pragma omp end declare target

int main(int argc, char **argv) {
  (void)argv;
  int count = 0;
#pragma omp target simd map(count)
  for (int i = 0; i < argc; i++)
    step(&count);
  return count != argc;
}
