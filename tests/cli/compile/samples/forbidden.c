/* This program has an error that only a GPU's link finds, when it generates machine code. */
#pragma omp begin declare target
__attribute__((error("no code for this"), noinline)) void forbidden(volatile int *x) { ++*x; }
#pragma omp end declare target

int main(void) {
  int count = 0;
#pragma omp target map(count)
  {
    count++;
#if defined(__NVPTX__) || defined(__AMDGPU__)
    forbidden(&count);
#endif
  }
  return count;
}
