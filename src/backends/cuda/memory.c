/* Allocates and pins memory. CUDA's addresses are unified, so pinned and managed memory have the
 * same address on the host and on the device. */
#include "backends/cuda/internal.h"

lt_status lt_cuda_alloc(void *context, enum lt_memory_kind kind, size_t size, void **address) {
  if (kind == LT_MEMORY_PINNED) {
    void *host = NULL;
    LT_TRY(LT_CUDA_IN(context, cuMemHostAlloc, &host, size,
                      LT_CU_MEMHOSTALLOC_PORTABLE | LT_CU_MEMHOSTALLOC_DEVICEMAP));
    *address = host;
    return NULL;
  }
  cu_address allocated = 0;
  if (kind != LT_MEMORY_DEVICE) /* it migrates to whoever uses it */
    LT_TRY(LT_CUDA_IN(context, cuMemAllocManaged, &allocated, size, LT_CU_MEM_ATTACH_GLOBAL));
  else
    LT_TRY(LT_CUDA_IN(context, cuMemAlloc, &allocated, size));
  *address = (void *)allocated;
  return NULL;
}

/* Freeing fails only once the context has faulted or the driver has shut down. In both cases the
 * memory is already gone. */
void lt_cuda_free(void *context, enum lt_memory_kind kind, void *address) {
  if (kind == LT_MEMORY_PINNED)
    LT_CUDA_RESULT(context, cuMemFreeHost, address);
  else
    LT_CUDA_RESULT(context, cuMemFree, (cu_address)address);
}

/* The driver refuses read-only pages unless it is given the flag for them, so that is
 * tried next. */
lt_status lt_cuda_pin(void *context, void *pages, size_t size, void **alias) {
  (void)alias;
  unsigned flags = LT_CU_MEMHOSTREGISTER_PORTABLE | LT_CU_MEMHOSTREGISTER_DEVICEMAP;
  cu_result result = LT_CUDA_RESULT(context, cuMemHostRegister, pages, size, flags);
  if (result == LT_CUDA_ERROR_INVALID_VALUE &&
      !LT_CUDA_RESULT(context, cuMemHostRegister, pages, size,
                      flags | LT_CU_MEMHOSTREGISTER_READ_ONLY))
    return NULL;
  return lt_cuda_check("cuMemHostRegister", result);
}

void lt_cuda_unpin(void *context, void *pages) {
  LT_CUDA_RESULT(context, cuMemHostUnregister, pages);
}

size_t lt_cuda_pinned_extent(void *context, const void *address) {
  unsigned type = 0;
  cu_address start = 0, at = (cu_address)address;
  size_t size = 0;
  cu_enum attributes[] = {LT_CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                          LT_CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                          LT_CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  void *values[] = {&type, &start, &size};
  if (LT_CUDA_RESULT(context, cuPointerGetAttributes, LT_COUNT(values), attributes, values, at) ||
      !type)
    return 0;
  return at - start < size ? size - (at - start) : SIZE_MAX;
}
