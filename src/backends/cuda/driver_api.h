/* The part of the CUDA driver API that Lighter calls, declared here so that building needs no SDK.
 *
 * Everything comes from the two lists below, and every name has a prefix of its own, so that a test
 * can include the real cuda.h beside this file and compare the two entry by entry. */
#pragma once
#include <stddef.h>

/* X(name, value), where name is cuda.h's. Use as LT_<name>. */
#define LT_CUDA_CONSTANTS(X)                                   \
  X(CUDA_SUCCESS, 0)                                           \
  X(CUDA_ERROR_INVALID_VALUE, 1)                               \
  X(CUDA_ERROR_OUT_OF_MEMORY, 2)                               \
  X(CUDA_ERROR_NOT_INITIALIZED, 3)                             \
  X(CUDA_ERROR_DEINITIALIZED, 4)                               \
  X(CUDA_ERROR_STUB_LIBRARY, 34)                               \
  X(CUDA_ERROR_DEVICE_UNAVAILABLE, 46)                         \
  X(CUDA_ERROR_NO_DEVICE, 100)                                 \
  X(CUDA_ERROR_INVALID_DEVICE, 101)                            \
  X(CUDA_ERROR_INVALID_IMAGE, 200)                             \
  X(CUDA_ERROR_INVALID_CONTEXT, 201)                           \
  X(CUDA_ERROR_NO_BINARY_FOR_GPU, 209)                         \
  X(CUDA_ERROR_ECC_UNCORRECTABLE, 214)                         \
  X(CUDA_ERROR_PEER_ACCESS_UNSUPPORTED, 217)                   \
  X(CUDA_ERROR_INVALID_PTX, 218)                               \
  X(CUDA_ERROR_JIT_COMPILER_NOT_FOUND, 221)                    \
  X(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222)                   \
  X(CUDA_ERROR_INVALID_SOURCE, 300)                            \
  X(CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND, 302)            \
  X(CUDA_ERROR_OPERATING_SYSTEM, 304)                          \
  X(CUDA_ERROR_INVALID_HANDLE, 400)                            \
  X(CUDA_ERROR_NOT_FOUND, 500)                                 \
  X(CUDA_ERROR_NOT_READY, 600)                                 \
  X(CUDA_ERROR_ILLEGAL_ADDRESS, 700)                           \
  X(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, 701)                   \
  X(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, 704)               \
  X(CUDA_ERROR_ASSERT, 710)                                    \
  X(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, 712)            \
  X(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED, 713)                \
  X(CUDA_ERROR_MISALIGNED_ADDRESS, 716)                        \
  X(CUDA_ERROR_INVALID_ADDRESS_SPACE, 717)                     \
  X(CUDA_ERROR_LAUNCH_FAILED, 719)                             \
  X(CUDA_ERROR_NOT_PERMITTED, 800)                             \
  X(CUDA_ERROR_NOT_SUPPORTED, 801)                             \
  X(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, 803)                    \
  X(CUDA_ERROR_UNKNOWN, 999)                                   \
  X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)              \
  X(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 2)                    \
  X(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 3)                    \
  X(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 4)                    \
  X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 5)                     \
  X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 6)                     \
  X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 7)                     \
  X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 8)        \
  X(CU_DEVICE_ATTRIBUTE_WARP_SIZE, 10)                         \
  X(CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 13)                        \
  X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)              \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, 20)                      \
  X(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 36)                 \
  X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 39)    \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)          \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)          \
  X(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, 88)            \
  X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97) \
  X(CU_COMPUTEMODE_PROHIBITED, 2)                              \
  X(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0)                \
  X(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1)                    \
  X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)        \
  X(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2)                       \
  X(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, 11)                 \
  X(CU_POINTER_ATTRIBUTE_RANGE_SIZE, 12)                       \
  X(CU_LIMIT_STACK_SIZE, 0)                                    \
  X(CU_LIMIT_MALLOC_HEAP_SIZE, 2)                              \
  X(CU_JIT_ERROR_LOG_BUFFER, 5)                                \
  X(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)                     \
  X(CU_MEM_ATTACH_GLOBAL, 1)                                   \
  X(CU_MEMHOSTALLOC_PORTABLE, 1)                               \
  X(CU_MEMHOSTALLOC_DEVICEMAP, 2)                              \
  X(CU_MEMHOSTREGISTER_PORTABLE, 1)                            \
  X(CU_MEMHOSTREGISTER_DEVICEMAP, 2)                           \
  X(CU_MEMHOSTREGISTER_READ_ONLY, 8)                           \
  X(CU_STREAM_NON_BLOCKING, 1)                                 \
  X(CU_EVENT_BLOCKING_SYNC, 1)                                 \
  X(CU_EVENT_DISABLE_TIMING, 2)                                \
  X(CU_LAUNCH_PARAM_END_AS_INT, 0)                             \
  X(CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT, 1)                  \
  X(CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT, 2)

#define LT_CUDA_ENUMERATOR(name, value) LT_##name = (value),
enum { LT_CUDA_CONSTANTS(LT_CUDA_ENUMERATOR) };

/* The driver's enumerations have no negative member, which makes them compatible with unsigned. */
typedef unsigned cu_result;
typedef unsigned cu_enum;
typedef int cu_device;
typedef unsigned long long cu_address;
typedef struct CUctx_st *cu_context;
typedef struct CUmod_st *cu_module;
typedef struct CUfunc_st *cu_function;
typedef struct CUstream_st *cu_stream;
typedef struct CUevent_st *cu_event;
typedef struct CUuuid_st cu_uuid; /* 16 bytes */
typedef size_t (*cu_shared_size_fn)(int block_size);

/* X(name, suffix of the exported symbol, parameters). Each returns cu_result. */
#define LT_CUDA_REQUIRED_FUNCTIONS(X)                                                              \
  X(cuInit, , (unsigned))                                                                          \
  X(cuDriverGetVersion, , (int *))                                                                 \
  X(cuGetErrorName, , (cu_result, const char **))                                                  \
  X(cuGetErrorString, , (cu_result, const char **))                                                \
  X(cuDeviceGetCount, , (int *))                                                                   \
  X(cuDeviceGet, , (cu_device *, int))                                                             \
  X(cuDeviceGetName, , (char *, int, cu_device))                                                   \
  X(cuDeviceGetUuid, _v2, (cu_uuid *, cu_device))                                                  \
  X(cuDeviceTotalMem, _v2, (size_t *, cu_device))                                                  \
  X(cuDeviceGetAttribute, , (int *, cu_enum, cu_device))                                           \
  X(cuDeviceCanAccessPeer, , (int *, cu_device, cu_device))                                        \
  X(cuDevicePrimaryCtxRetain, , (cu_context *, cu_device))                                         \
  X(cuCtxGetCurrent, , (cu_context *))                                                             \
  X(cuCtxSetCurrent, , (cu_context))                                                               \
  X(cuCtxSynchronize, , (void))                                                                    \
  X(cuCtxGetLimit, , (size_t *, cu_enum))                                                          \
  X(cuCtxSetLimit, , (cu_enum, size_t))                                                            \
  X(cuCtxEnablePeerAccess, , (cu_context, unsigned))                                               \
  X(cuMemGetInfo, _v2, (size_t *, size_t *))                                                       \
  X(cuMemAlloc, _v2, (cu_address *, size_t))                                                       \
  X(cuMemAllocManaged, , (cu_address *, size_t, unsigned))                                         \
  X(cuMemFree, _v2, (cu_address))                                                                  \
  X(cuMemHostAlloc, , (void **, size_t, unsigned))                                                 \
  X(cuMemFreeHost, , (void *))                                                                     \
  X(cuMemHostRegister, _v2, (void *, size_t, unsigned))                                            \
  X(cuMemHostUnregister, , (void *))                                                               \
  X(cuPointerGetAttributes, , (unsigned, cu_enum *, void **, cu_address))                          \
  X(cuMemcpyHtoDAsync, _v2, (cu_address, const void *, size_t, cu_stream))                         \
  X(cuMemcpyDtoHAsync, _v2, (void *, cu_address, size_t, cu_stream))                               \
  X(cuMemcpyDtoDAsync, _v2, (cu_address, cu_address, size_t, cu_stream))                           \
  X(cuMemcpyPeerAsync, , (cu_address, cu_context, cu_address, cu_context, size_t, cu_stream))      \
  X(cuMemsetD8Async, , (cu_address, unsigned char, size_t, cu_stream))                             \
  X(cuMemsetD16Async, , (cu_address, unsigned short, size_t, cu_stream))                           \
  X(cuMemsetD32Async, , (cu_address, unsigned, size_t, cu_stream))                                 \
  X(cuModuleLoadDataEx, , (cu_module *, const void *, unsigned, cu_enum *, void **))               \
  X(cuModuleUnload, , (cu_module))                                                                 \
  X(cuModuleGetFunction, , (cu_function *, cu_module, const char *))                               \
  X(cuModuleGetGlobal, _v2, (cu_address *, size_t *, cu_module, const char *))                     \
  X(cuFuncGetAttribute, , (int *, cu_enum, cu_function))                                           \
  X(cuFuncSetAttribute, , (cu_function, cu_enum, int))                                             \
  X(cuOccupancyMaxPotentialBlockSize, ,                                                            \
    (int *, int *, cu_function, cu_shared_size_fn, size_t, int))                                   \
  X(cuLaunchKernel, ,                                                                              \
    (cu_function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, cu_stream, \
     void **, void **))                                                                            \
  X(cuStreamCreate, , (cu_stream *, unsigned))                                                     \
  X(cuStreamDestroy, _v2, (cu_stream))                                                             \
  X(cuStreamSynchronize, , (cu_stream))                                                            \
  X(cuStreamQuery, , (cu_stream))                                                                  \
  X(cuStreamWaitEvent, , (cu_stream, cu_event, unsigned))                                          \
  X(cuEventCreate, , (cu_event *, unsigned))                                                       \
  X(cuEventDestroy, _v2, (cu_event))                                                               \
  X(cuEventRecord, , (cu_event, cu_stream))                                                        \
  X(cuEventQuery, , (cu_event))                                                                    \
  X(cuEventSynchronize, , (cu_event))                                                              \
  X(cuEventElapsedTime, , (float *, cu_event, cu_event))

/* Absent from drivers older than CUDA 12.4 and 12.5, in that order. */
#define LT_CUDA_OPTIONAL_FUNCTIONS(X)                                \
  X(cuFuncGetParamInfo, , (cu_function, size_t, size_t *, size_t *)) \
  X(cuCtxRecordEvent, , (cu_context, cu_event))

#define LT_CUDA_FUNCTIONS(X) LT_CUDA_REQUIRED_FUNCTIONS(X) LT_CUDA_OPTIONAL_FUNCTIONS(X)
