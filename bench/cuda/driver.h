/* Opens the CUDA driver directly, for the programs that use no offload runtime. */
#pragma once
#include <dlfcn.h>

#include "../timing.h"
#include "backends/cuda/driver_api.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */
#define DECLARE(name, suffix, parameters) cu_result(*name) parameters;
static struct {
  LT_CUDA_REQUIRED_FUNCTIONS(DECLARE)
} driver;

#define CALL(name, ...) require(driver.name(__VA_ARGS__) == LT_CUDA_SUCCESS, #name)

/* Makes the first GPU's primary context current. */
static inline cu_device open_gpu(void) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  require(library, "there is no NVIDIA driver");
#define RESOLVE(name, suffix, parameters) *(void **)&driver.name = dlsym(library, #name #suffix);
  LT_CUDA_REQUIRED_FUNCTIONS(RESOLVE)
  cu_device device;
  cu_context context;
  CALL(cuInit, 0);
  CALL(cuDeviceGet, &device, 0);
  CALL(cuDevicePrimaryCtxRetain, &context, device);
  CALL(cuCtxSetCurrent, context);
  return device;
}
