/* Implements the driver calls that list and describe devices. None of them needs a context. */
#include "driver.h"

#include <limits.h>
#include <stdio.h>

int device_shared_limit(cu_context device) {
  int sm = device->is.sm;
  int kibibytes = sm < 70 ? 48 : sm < 75 ? 96 : sm < 80 ? 64 : sm == 80 ? 163 : 99;
  return (sm >= 90 && sm < 120 ? 227 : kibibytes) << 10;
}

int device_resident_threads(cu_context device) {
  int sm = device->is.sm;
  return sm == 75 ? 1024 : (sm > 80 && sm < 90) || sm >= 120 ? 1536 : 2048;
}

static cu_result check_query(const void *output, cu_device device) {
  if (!output)
    return LT_CUDA_ERROR_INVALID_VALUE;
  if (device < 0 || device >= device_count)
    return LT_CUDA_ERROR_INVALID_DEVICE;
  return devices[device].is.broken ? LT_CUDA_ERROR_UNKNOWN : LT_CUDA_SUCCESS;
}

cu_result cuDeviceGetCount(int *count) {
  ENTER(cuDeviceGetCount, NEEDS_INIT);
  if (!count)
    return LT_CUDA_ERROR_INVALID_VALUE;
  *count = device_count;
  return LT_CUDA_SUCCESS;
}

cu_result cuDeviceGet(cu_device *device, int ordinal) {
  ENTER(cuDeviceGet, NEEDS_INIT);
  if (!device)
    return LT_CUDA_ERROR_INVALID_VALUE;
  if (ordinal < 0 || ordinal >= device_count)
    return LT_CUDA_ERROR_INVALID_DEVICE;
  *device = ordinal;
  return LT_CUDA_SUCCESS;
}

cu_result cuDeviceGetName(char *name, int size, cu_device device) {
  ENTER(cuDeviceGetName, NEEDS_INIT);
  TRY(check_query(name, device));
  if (size <= 0)
    return LT_CUDA_ERROR_INVALID_VALUE;
  snprintf(name, (size_t)size, "NVIDIA Simulated sm_%d%s", devices[device].is.sm,
           devices[device].is.mig ? " MIG 1g.10gb" : "");
  return LT_CUDA_SUCCESS;
}

cu_result cuDeviceGetUuid_v2(cu_uuid *uuid, cu_device device) {
  ENTER(cuDeviceGetUuid, NEEDS_INIT);
  TRY(check_query(uuid, device));
  /* A zero byte and bytes above 127 catch code that treats the UUID as text. */
  unsigned char bytes[16] = {0xd0, 0x0b, 0x1e, 0x00, 0x9f, 0x3c, 0x4a, 0x71, 0x85, 0xe2};
  bytes[14] = (unsigned char)devices[device].is.sm;
  bytes[15] = (unsigned char)devices[device].is.serial;
  memcpy(uuid, bytes, sizeof bytes);
  return LT_CUDA_SUCCESS;
}

cu_result cuDeviceTotalMem_v2(size_t *bytes, cu_device device) {
  ENTER(cuDeviceTotalMem, NEEDS_INIT);
  TRY(check_query(bytes, device));
  *bytes = devices[device].is.memory;
  return LT_CUDA_SUCCESS;
}

static int attribute_of(cu_context device, cu_enum attribute) {
  switch (attribute) {
  case LT_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
  case LT_CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
  case LT_CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y:
    return MAX_BLOCK_THREADS;
  case LT_CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z:
    return MAX_BLOCK_DEPTH;
  case LT_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X:
    return INT_MAX;
  case LT_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
  case LT_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z:
    return MAX_GRID_HEIGHT;
  case LT_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK:
    return DEFAULT_SHARED_BYTES;
  case LT_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
    return device_shared_limit(device);
  case LT_CU_DEVICE_ATTRIBUTE_WARP_SIZE:
    return 32;
  case LT_CU_DEVICE_ATTRIBUTE_CLOCK_RATE:
    return 1980000;
  case LT_CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE:
    return 2619000;
  case LT_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
    return device->is.multiprocessors;
  case LT_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
    return device_resident_threads(device);
  case LT_CU_DEVICE_ATTRIBUTE_COMPUTE_MODE:
    return device->is.prohibited ? LT_CU_COMPUTEMODE_PROHIBITED : 0;
  case LT_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
    return device->is.sm / 10;
  case LT_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
    return device->is.sm % 10;
  case LT_CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS:
  case LT_CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED:
    return device->is.pageable;
  default:
    die("device attribute %u is not modelled", attribute);
  }
}

cu_result cuDeviceGetAttribute(int *value, cu_enum attribute, cu_device device) {
  ENTER(cuDeviceGetAttribute, NEEDS_INIT);
  TRY(check_query(value, device));
  *value = attribute_of(&devices[device], attribute);
  return LT_CUDA_SUCCESS;
}

bool devices_can_peer(cu_context a, cu_context b) {
  return a != b && !a->is.no_peer && !b->is.no_peer && a->is.sm / 10 == b->is.sm / 10;
}

cu_result cuDeviceCanAccessPeer(int *can, cu_device device, cu_device peer) {
  ENTER(cuDeviceCanAccessPeer, NEEDS_INIT);
  TRY(check_query(can, device));
  TRY(check_query(can, peer));
  *can = devices_can_peer(&devices[device], &devices[peer]);
  return LT_CUDA_SUCCESS;
}
