/* Imitates cudart and cuBLAS on the CUDA simulator, where NVIDIA's own libraries do not start. It
 * has just enough to show that the kit's test of them can pass. Like them, it works in the first
 * GPU's primary context. */
#include <stdlib.h>

#include "doubles/cudart/api.h"
#include "omp/api/cuda.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments form a declarator. */
#define DECLARE(name, parameters) int name parameters;
CUDART_FUNCTIONS(DECLARE)
CUBLAS_FUNCTIONS(DECLARE)

static struct cuda driver(void) {
  static cu_context context;
  struct cuda cu = cuda_open();
  if (!context && (cu.cuInit(0) || cu.cuDevicePrimaryCtxRetain(&context, 0)))
    abort();
  cu.cuCtxSetCurrent(context);
  return cu;
}

int cudaMalloc(void **out, size_t size) {
  return (int)driver().cuMemAlloc((cu_address *)out, size);
}

int cudaMallocManaged(void **out, size_t size, unsigned flags) {
  return (int)driver().cuMemAllocManaged((cu_address *)out, size, flags);
}

int cudaFree(void *memory) {
  struct cuda cu = driver();
  return memory ? (int)cu.cuMemFree((cu_address)memory) : 0;
}

int cudaMemcpy(void *to, const void *from, size_t size, int direction) {
  struct cuda cu = driver();
  return (int)(direction == CUDART_MEMCPY_TO_DEVICE ? cu.cuMemcpyHtoD((cu_address)to, from, size)
                                                    : cu.cuMemcpyDtoH(to, (cu_address)from, size));
}

int cudaDeviceSynchronize(void) { return (int)driver().cuCtxSynchronize(); }

/* A handle points to its stream. */
int cublasCreate_v2(void **handle) { return !(*handle = calloc(1, sizeof(cu_stream))); }

int cublasDestroy_v2(void *handle) {
  free(handle);
  return 0;
}

int cublasSetStream_v2(void *handle, void *stream) {
  *(cu_stream *)handle = stream;
  return 0;
}

/* Computes only C = A B, for small square matrices. C is written in stream order, as by a
 * kernel. */
int cublasDgemm_v2(void *handle, int transpose_a, int transpose_b, int m, int n, int k,
                   const double *alpha, const double *a, int lda, const double *b, int ldb,
                   const double *beta, double *c, int ldc) {
  enum { MOST = 64 };
  static double left[MOST * MOST], right[MOST * MOST];
  if (transpose_a || transpose_b || *alpha != 1 || *beta != 0 || n > MOST || m != n || k != n ||
      lda != n || ldb != n || ldc != n)
    abort();
  struct cuda cu = driver();
  cu_stream stream = *(cu_stream *)handle;
  size_t size = sizeof *c * (size_t)(n * n);
  double *product;
  if (cu.cuMemAllocHost((void **)&product, size) || cu.cuStreamSynchronize(stream) ||
      cu.cuMemcpyDtoH(left, (cu_address)a, size) || cu.cuMemcpyDtoH(right, (cu_address)b, size))
    return 1;
  for (int cell = 0; cell < n * n; cell++) {
    product[cell] = 0;
    for (int i = 0; i < n; i++)
      product[cell] += left[i * n + cell % n] * right[cell / n * n + i];
  }
  return (int)cu.cuMemcpyHtoDAsync((cu_address)c, product, size, stream);
}
