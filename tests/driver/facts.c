/* Checks what Lighter assumes of the CUDA driver, on the simulator or on any driver.
 * Usage: driver_facts double|any */
#include "doubles/cuda/control.h"
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>

extern const struct CMUnitTest start_tests[], module_tests[], launch_tests[], memory_tests[],
    stream_tests[], instruction_tests[], kernel_tests[];

static bool wants_simulator;

static void probe(void) {
  cuda_double controls;
  cu_result result = open_driver() ? cu.cuInit(0) : LT_CUDA_ERROR_NOT_FOUND;
  if (!cu.cuInit)
    printf("there is no libcuda.so.1");
  else if (result)
    printf("cuInit gave %u, so there is no usable GPU", result);
  else if (wants_simulator && !cuda_double_open(&controls))
    printf("libcuda.so.1 is not the simulator");
  else
    exit(0);
  exit(1);
}

int main(int argc, char **argv) {
  char reason[256] = "";
  wants_simulator = argc < 2 || strcmp(argv[1], "any") != 0;
  if (run_in_child(probe, reason, sizeof reason)) {
    printf("the driver is not the one asked for: %s\n", reason);
    return 1;
  }
  const struct CMUnitTest *const lists[] = {start_tests,  module_tests, launch_tests,
                                            memory_tests, stream_tests, instruction_tests,
                                            kernel_tests};
  return run_isolated(lists, COUNT_OF(lists));
}
