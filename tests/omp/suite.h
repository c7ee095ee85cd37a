/* Checks that an OpenMP test runs on Lighter, and on the kind of device that TEST_DEVICE names:
 * "cpu", "double" (the CUDA simulator), "amd" (the AMD simulator) or "any-gpu", which may be real
 * or simulated. */
#pragma once
#include <dlfcn.h>
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/test.h"

enum place { ON_HOST, ON_CPU_DEVICE, ON_GPU };

#pragma omp begin declare target
/* Where the calling code is running. */
static inline enum place current_place(void) {
#if defined __NVPTX__ || defined __AMDGPU__
  return ON_GPU;
#else
  return omp_is_initial_device() ? ON_HOST : ON_CPU_DEVICE;
#endif
}
#pragma omp end declare target

static inline bool test_device_is(const char *kind) {
  const char *expected = getenv("TEST_DEVICE");
  return expected && strcmp(expected, kind) == 0;
}

/* Where regions are meant to run. */
static inline enum place expected_place(void) {
  return test_device_is("cpu") ? ON_CPU_DEVICE : ON_GPU;
}

/* Only Lighter's libomptarget exports this symbol. */
static inline bool runs_on_lighter(void) { return dlsym(RTLD_DEFAULT, "__tgt_get_num_devices"); }

static inline bool has_loaded_cuda_simulator(void) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  return driver && dlsym(driver, "cuda_double_calls");
}

/* A cmocka group set-up that runs one region on the default device, and checks where it ran. */
static inline int prove_device(void **state) {
  (void)state;
  assert_true(runs_on_lighter());
  assert_true(test_device_is("cpu") || test_device_is("double") || test_device_is("amd") ||
              test_device_is("any-gpu"));
  enum place place = ON_HOST;
#pragma omp target map(from : place)
  place = current_place();
  assert_int_equal(place, expected_place());
  if (test_device_is("double"))
    assert_true(has_loaded_cuda_simulator());
  if (test_device_is("amd"))
    assert_non_null(dlopen("libkfd_double.so", RTLD_NOW | RTLD_NOLOAD));
  return 0;
}
