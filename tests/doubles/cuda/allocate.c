/* Implements the driver calls that allocate, pin, free and identify memory. */
#include "region.h"
#include "stream.h"

#include <sys/mman.h>
#include <unistd.h>

static cu_result allocate(region_kind kind, size_t size, void *out_address) {
  if (!out_address || !size)
    return LT_CUDA_ERROR_INVALID_VALUE;
  const region *created = region_create(kind, current_context, size, NULL);
  if (!created)
    return LT_CUDA_ERROR_OUT_OF_MEMORY;
  memcpy(out_address, &created->start, sizeof created->start);
  return LT_CUDA_SUCCESS;
}

static region *find_start(uint64_t address, unsigned kinds) {
  region *found = region_find(address, 1);
  return found && found->start == address && (kinds >> found->kind & 1) ? found : NULL;
}

/* Like the real driver, this waits for the work of the context that owns the memory, and no
 * other. */
static cu_result release(uint64_t address, unsigned kinds) {
  region *freed = find_start(address, kinds);
  if (!freed)
    return LT_CUDA_ERROR_INVALID_VALUE;
  cu_context owner = freed->context;
  context_drain(owner);
  TRY(owner->fault);
  freed = find_start(address, kinds);
  if (!freed)
    die("two threads freed %#llx at once", (cu_address)address);
  region_destroy(freed);
  return LT_CUDA_SUCCESS;
}

cu_result cuMemGetInfo_v2(size_t *available, size_t *total) {
  ENTER(cuMemGetInfo, NEEDS_CONTEXT);
  if (available)
    *available = current_context->is.memory - current_context->memory_used;
  if (total)
    *total = current_context->is.memory;
  return LT_CUDA_SUCCESS;
}

cu_result cuMemAlloc_v2(cu_address *address, size_t size) {
  ENTER(cuMemAlloc, NEEDS_CONTEXT);
  return allocate(REGION_DEVICE, size, address);
}

cu_result cuMemAllocManaged(cu_address *address, size_t size, unsigned flags) {
  ENTER(cuMemAllocManaged, NEEDS_CONTEXT);
  if (flags != LT_CU_MEM_ATTACH_GLOBAL && flags != LT_CU_MEM_ATTACH_HOST)
    return LT_CUDA_ERROR_INVALID_VALUE;
  return allocate(REGION_MANAGED, size, address);
}

cu_result cuMemFree_v2(cu_address address) {
  ENTER(cuMemFree, NEEDS_CONTEXT);
  return address ? release(address, 1 << REGION_DEVICE | 1 << REGION_MANAGED) : LT_CUDA_SUCCESS;
}

cu_result cuMemHostAlloc(void **pointer, size_t size, unsigned flags) {
  ENTER(cuMemHostAlloc, NEEDS_CONTEXT);
  if (flags & ~7u)
    return LT_CUDA_ERROR_INVALID_VALUE;
  return allocate(REGION_PINNED, size, (void *)pointer);
}

cu_result cuMemAllocHost_v2(void **pointer, size_t size) {
  ENTER(cuMemAllocHost, NEEDS_CONTEXT);
  return allocate(REGION_PINNED, size, (void *)pointer);
}

cu_result cuMemFreeHost(void *pointer) {
  ENTER(cuMemFreeHost, NEEDS_CONTEXT);
  return pointer ? release((uintptr_t)pointer, 1 << REGION_PINNED) : LT_CUDA_SUCCESS;
}

/* Asks Linux to make the page ready for writing, which changes none of its bytes. Before Linux 5.14
 * that request fails even for the stack, and then every page counts as writable. */
static bool is_writable(uint64_t start, uint64_t page) {
  enum { POPULATE_WRITE = 23 };
  return !madvise((void *)(uintptr_t)start, page, POPULATE_WRITE) ||
         madvise((void *)((uintptr_t)&start / page * page), page, POPULATE_WRITE);
}

cu_result cuMemHostRegister_v2(void *pointer, size_t size, unsigned flags) {
  ENTER(cuMemHostRegister, NEEDS_CONTEXT);
  if (flags & ~(unsigned)(LT_CU_MEMHOSTREGISTER_PORTABLE | LT_CU_MEMHOSTREGISTER_DEVICEMAP |
                          LT_CU_MEMHOSTREGISTER_READ_ONLY))
    die("cuMemHostRegister's flags %#x are not modelled", flags);
  uint64_t start = (uintptr_t)pointer, page = (uint64_t)sysconf(_SC_PAGESIZE);
  if (!start || !size || size > (uint64_t)1 << 47 || is_device_address(start))
    return LT_CUDA_ERROR_INVALID_VALUE;
  uint64_t first = start / page * page, length = round_up(start + size, page) - first;
  const region *overlap = region_find(first, length);
  if (overlap)
    return overlap->kind == REGION_REGISTERED ? LT_CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED
                                              : LT_CUDA_ERROR_INVALID_VALUE;
  if (msync((void *)(uintptr_t)first, length, MS_ASYNC) != 0) /* Some page is not mapped. */
    return LT_CUDA_ERROR_INVALID_VALUE;
  if (!(flags & LT_CU_MEMHOSTREGISTER_READ_ONLY) && !is_writable(first, page))
    return LT_CUDA_ERROR_INVALID_VALUE;
  return region_create(REGION_REGISTERED, current_context, size, pointer)
             ? LT_CUDA_SUCCESS
             : LT_CUDA_ERROR_OUT_OF_MEMORY;
}

cu_result cuMemHostUnregister(void *pointer) {
  ENTER(cuMemHostUnregister, NEEDS_CONTEXT);
  if (!region_find((uintptr_t)pointer, 1))
    return LT_CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
  return release((uintptr_t)pointer, 1 << REGION_REGISTERED);
}

static void describe(const region *found, cu_enum attribute, void *out) {
  switch (attribute) {
  case LT_CU_POINTER_ATTRIBUTE_CONTEXT:
    *(cu_context *)out = found ? found->context : NULL;
    break;
  case LT_CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
    *(unsigned *)out = !found                         ? 0
                       : found->kind >= REGION_PINNED ? LT_CU_MEMORYTYPE_HOST
                                                      : LT_CU_MEMORYTYPE_DEVICE;
    break;
  case LT_CU_POINTER_ATTRIBUTE_IS_MANAGED:
    *(unsigned *)out = found && found->kind == REGION_MANAGED;
    break;
  case LT_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
    *(int *)out = found ? found->context->ordinal : -2;
    break;
  case LT_CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    *(cu_address *)out = found ? found->start : 0;
    break;
  case LT_CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    *(size_t *)out = found ? found->size : 0;
    break;
  default:
    die("pointer attribute %u is not modelled", attribute);
  }
}

cu_result cuPointerGetAttributes(unsigned count, cu_enum *attributes, void **values,
                                 cu_address address) {
  ENTER(cuPointerGetAttributes, NEEDS_INIT);
  if (!count || !attributes || !values)
    return LT_CUDA_ERROR_INVALID_VALUE;
  for (unsigned i = 0; i < count; i++)
    describe(region_find(address, 1), attributes[i], values[i]);
  return LT_CUDA_SUCCESS;
}
