/* Declares the few functions of NVIDIA's cudart and cuBLAS that the tests of `lighter selftest`
 * call. Each returns 0 for success. */
#pragma once
#include <stddef.h>

enum { CUDART_ERROR_INSUFFICIENT_DRIVER = 35, CUDART_MEMCPY_TO_DEVICE = 1, CUDART_MEMCPY_TO_HOST };
enum { CUDART_ATTACH_GLOBAL = 1, CUBLAS_NO_TRANSPOSE = 0 };

#define CUDART_FUNCTIONS(X)                          \
  X(cudaMalloc, (void **, size_t))                   \
  X(cudaMallocManaged, (void **, size_t, unsigned))  \
  X(cudaFree, (void *))                              \
  X(cudaMemcpy, (void *, const void *, size_t, int)) \
  X(cudaDeviceSynchronize, (void))

/* The first parameter is a handle. */
#define CUBLAS_FUNCTIONS(X)                                                                \
  X(cublasCreate_v2, (void **))                                                            \
  X(cublasDestroy_v2, (void *))                                                            \
  X(cublasSetStream_v2, (void *, void *))                                                  \
  X(cublasDgemm_v2, (void *, int, int, int, int, int, const double *, const double *, int, \
                     const double *, int, const double *, double *, int))
