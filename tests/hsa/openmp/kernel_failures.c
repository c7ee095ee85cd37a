/* kernel_failures assert|fault: a kernel that fails must end the program with the reason. */
#include <assert.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
  int asserts = argc > 1 && !strcmp(argv[1], "assert"), *unmapped = (int *)0x5008;
#pragma omp target parallel for num_threads(8) is_device_ptr(unmapped)
  for (int i = 0; i < 8; i++) {
    assert(!asserts || i != 5);
    if (!asserts)
      unmapped[i] = i; /* NOLINT(clang-analyzer-core.FixedAddressDereference) */
  }
  puts("FAILED to stop");
  return 0;
}
