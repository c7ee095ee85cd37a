/* Declares the driver API that the simulator exports: the functions that Lighter calls, and those
 * that only tests call. */
#pragma once
#include "backends/cuda/driver_api.h"

#define EXTRA_CUDA_CONSTANTS(X)             \
  X(CUDA_ERROR_INVALID_PC, 718)             \
  X(CU_MEMORYTYPE_HOST, 1)                  \
  X(CU_MEMORYTYPE_DEVICE, 2)                \
  X(CU_POINTER_ATTRIBUTE_CONTEXT, 1)        \
  X(CU_POINTER_ATTRIBUTE_IS_MANAGED, 8)     \
  X(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9) \
  X(CU_LIMIT_PRINTF_FIFO_SIZE, 1)           \
  X(CU_CTX_SCHED_BLOCKING_SYNC, 4)          \
  X(CU_MEM_ATTACH_HOST, 2)                  \
  X(CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED, 86)

enum { EXTRA_CUDA_CONSTANTS(LT_CUDA_ENUMERATOR) };

typedef void (*cu_host_fn)(void *data);

#define EXTRA_CUDA_FUNCTIONS(X)                                   \
  X(cuDevicePrimaryCtxGetState, , (cu_device, unsigned *, int *)) \
  X(cuDevicePrimaryCtxSetFlags, _v2, (cu_device, unsigned))       \
  X(cuDevicePrimaryCtxRelease, _v2, (cu_device))                  \
  X(cuCtxGetDevice, , (cu_device *))                              \
  X(cuMemAllocHost, _v2, (void **, size_t))                       \
  X(cuMemcpyHtoD, _v2, (cu_address, const void *, size_t))        \
  X(cuMemcpyDtoH, _v2, (void *, cu_address, size_t))              \
  X(cuModuleLoadData, , (cu_module *, const void *))              \
  X(cuLaunchHostFunc, , (cu_stream, cu_host_fn, void *))

#define ALL_CUDA_FUNCTIONS(X) LT_CUDA_FUNCTIONS(X) EXTRA_CUDA_FUNCTIONS(X)
