/* Loads the CUDA driver, resolves its functions, and turns its results into errors. */
#include "backends/cuda/internal.h"

#include <dlfcn.h>
#include <string.h>

#include "base/library.h"

/* The name that the driver installs. libcuda.so is for linking, and containers often lack it. */
#define DRIVER "libcuda.so.1"

struct lt_cuda_driver lt_cuda;
LT_THREAD_LOCAL cu_context lt_cuda_left_current;

#define SYMBOL(name, suffix, parameters) {#name #suffix, offsetof(struct lt_cuda_driver, name)},
static const struct symbol {
  const char *name;
  size_t offset;
} required[] = {LT_CUDA_REQUIRED_FUNCTIONS(SYMBOL)},
  optional[] = {LT_CUDA_OPTIONAL_FUNCTIONS(SYMBOL)};

static bool resolve(void *library, const struct symbol *symbol) {
  void *address = dlsym(library, symbol->name);
  memcpy((char *)&lt_cuda + symbol->offset, (void *)&address, sizeof address);
  return address != NULL;
}

lt_status lt_cuda_load_driver(void) {
  void *library;
  lt_status error = lt_library_open(DRIVER, &library);
  if (error)
    return lt_error_with_remedy(
        lt_error_wrap(error, "cannot load the NVIDIA driver"),
        "if there is an NVIDIA GPU, install its driver or add the folder of " DRIVER
        " to LD_LIBRARY_PATH; start a container with --gpus all (Docker) or --nv (Apptainer)");
  for (size_t i = 0; i < LT_COUNT(required); i++)
    if (!resolve(library, &required[i]))
      return lt_error_with_remedy(
          lt_fail(LT_ERR_UNSUPPORTED, DRIVER " lacks %s: the driver must be for CUDA 11.4 or later",
                  required[i].name),
          "update the NVIDIA driver");
  for (size_t i = 0; i < LT_COUNT(optional); i++)
    resolve(library, &optional[i]);
  return NULL;
}

static enum lt_error_code code_of(cu_result result) {
  switch (result) {
  case LT_CUDA_ERROR_INVALID_VALUE:
    return LT_ERR_INVALID_VALUE;
  case LT_CUDA_ERROR_OUT_OF_MEMORY:
  case LT_CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
    return LT_ERR_OUT_OF_RESOURCES;
  case LT_CUDA_ERROR_DEINITIALIZED:
    return LT_ERR_UNINITIALIZED;
  case LT_CUDA_ERROR_NO_DEVICE:
  case LT_CUDA_ERROR_NOT_FOUND:
    return LT_ERR_NOT_FOUND;
  case LT_CUDA_ERROR_INVALID_DEVICE:
  case LT_CUDA_ERROR_DEVICE_UNAVAILABLE:
    return LT_ERR_INVALID_DEVICE;
  case LT_CUDA_ERROR_INVALID_IMAGE:
  case LT_CUDA_ERROR_INVALID_SOURCE:
  case LT_CUDA_ERROR_NO_BINARY_FOR_GPU:
    return LT_ERR_INVALID_BINARY;
  case LT_CUDA_ERROR_INVALID_PTX:
  case LT_CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
    return LT_ERR_ASSEMBLE_FAILURE;
  case LT_CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
    return LT_ERR_HOST_TOOL_NOT_FOUND;
  case LT_CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND:
    return LT_ERR_LINK_FAILURE;
  case LT_CUDA_ERROR_OPERATING_SYSTEM:
    return LT_ERR_HOST_IO;
  case LT_CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED:
  case LT_CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED:
    return LT_ERR_INVALID_ARGUMENT;
  case LT_CUDA_ERROR_NOT_SUPPORTED:
  case LT_CUDA_ERROR_PEER_ACCESS_UNSUPPORTED:
    return LT_ERR_UNSUPPORTED;
  default:
    return LT_ERR_BACKEND_FAILURE;
  }
}

static const char *remedy_of(cu_result result) {
  switch (result) {
  case LT_CUDA_ERROR_STUB_LIBRARY:
    return "take the toolkit's stubs folder out of LD_LIBRARY_PATH";
  case LT_CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
    return "reboot, so that the kernel module has the same version as " DRIVER;
  default:
    return NULL;
  }
}

static lt_status describe_result(const char *call, cu_result result) {
  /* The driver cannot be relied on to name these two. */
  if (result == LT_CUDA_ERROR_DEINITIALIZED)
    return lt_fail(code_of(result),
                   "%s: the driver has shut down because the process is exiting "
                   "(CUDA_ERROR_DEINITIALIZED)",
                   call);
  if (result == LT_CUDA_ERROR_STUB_LIBRARY)
    return lt_fail(code_of(result), DRIVER " is the toolkit's stub, not a driver: take its folder "
                                           "out of LD_LIBRARY_PATH (CUDA_ERROR_STUB_LIBRARY)");
  const char *name = NULL, *text = NULL;
  if (lt_cuda.cuGetErrorName(result, &name) || lt_cuda.cuGetErrorString(result, &text) || !name ||
      !text)
    return lt_fail(code_of(result), "%s: CUDA error %u", call, result);
  return lt_fail(code_of(result), "%s: %s (%s)", call, text, name);
}

lt_status lt_cuda_error(const char *call, cu_result result) {
  lt_status error = describe_result(call, result);
  if (result == LT_CUDA_ERROR_ILLEGAL_ADDRESS || result == LT_CUDA_ERROR_MISALIGNED_ADDRESS ||
      result == LT_CUDA_ERROR_INVALID_ADDRESS_SPACE)
    return lt_error_as_bad_access(error);
  const char *remedy = remedy_of(result);
  return remedy ? lt_error_with_remedy(error, remedy) : error;
}
