/* This kernel writes just past what it mapped, which on the host would be inside the array. */
int main(int argc, char **argv) {
  static int numbers[1 << 20];
  (void)argv;
#pragma omp target map(numbers[0 : 1 << 19])
  numbers[argc << 19] = 1;
  return 0;
}
