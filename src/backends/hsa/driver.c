/* Loads AMD's HSA runtime (ROCr), resolves its functions, and turns its results into errors. */
#include "backends/hsa/internal.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/library.h"
#include "base/trust.h"

#define KERNEL_DRIVER "/dev/kfd"
#define LIBRARY "libhsa-runtime64.so.1"
#define DEFAULT_ROCM_PATH "/opt/rocm"
#define GROUP_ADVICE "; the user must be in the group that owns it, usually render or video"
#define GROUP_REMEDY "have an administrator run `usermod -aG render,video $USER`, and log in again"

/* The library is never unloaded, because it has threads and exit handlers of its own. */
enum { LOAD_FLAGS = RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE };

struct lt_hsa_driver lt_hsa;
struct lt_hsa_system lt_hsa_system;

/* This comes first because loading the library takes many times as long, and would not say what is
 * wrong. */
static lt_status check_kernel_driver(void) {
  int file = open(KERNEL_DRIVER, O_RDWR | O_CLOEXEC), cause = errno;
  if (file >= 0) {
    close(file);
    return NULL;
  }
  if (cause == ENOENT)
    return lt_error_with_remedy(
        lt_fail(LT_ERR_NOT_FOUND, "there is no " KERNEL_DRIVER ": the amdgpu driver is not "
                                  "loaded, or this container was not given the device"),
        "if there is an AMD GPU, load the amdgpu kernel driver; start a container with "
        "--device /dev/kfd --device /dev/dri (Docker) or --rocm (Apptainer)");
  lt_status error = lt_fail(LT_ERR_HOST_IO, "cannot open " KERNEL_DRIVER ": %s%s", strerror(cause),
                            cause == EACCES ? GROUP_ADVICE : "");
  return cause == EACCES ? lt_error_with_remedy(error, GROUP_REMEDY) : error;
}

static lt_status load_from_rocm(void **library) {
  const char *root = lt_settings()->rocm_path ? lt_settings()->rocm_path : DEFAULT_ROCM_PATH;
  if (!lt_trust_folder("ROCM_PATH", root))
    return lt_fail(LT_ERR_NOT_FOUND, "ROCM_PATH=\"%s\" is passed over because it is not absolute",
                   root);
  for (int is_64 = 0; is_64 < 2; is_64++) {
    char path[PATH_MAX], real[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s/lib%s/" LIBRARY, root, is_64 ? "64" : "");
    if (length >= PATH_MAX || !realpath(path, real))
      continue;
    LT_TRY(lt_trust_check(path));
    *library = dlopen(real, LOAD_FLAGS);
    return *library ? NULL : lt_fail(LT_ERR_NOT_FOUND, "%s", dlerror());
  }
  return lt_fail(LT_ERR_NOT_FOUND, "it is not under %s either (set ROCM_PATH to where ROCm is)",
                 root);
}

static lt_status load_library(void **library) {
  lt_status error = lt_library_open(LIBRARY, library);
  if (!error)
    return NULL;
  lt_status first = lt_error_wrap(error, "cannot load AMD's HSA runtime");
  lt_status second = load_from_rocm(library);
  if (!second)
    return NULL;
  return lt_error_with_remedy(lt_fail(LT_ERR_NOT_FOUND, "%s; %s", first->text, second->text),
                              "if there is an AMD GPU, install ROCm's runtime (" LIBRARY
                              "), or set ROCM_PATH to where it is");
}

static lt_status resolve_functions(void *library) {
  /* The names are one string rather than a table of pointers, so that they need no relocations. */
#define NAME(name, result, parameters) "hsa_" #name "\0"
  static const char names[] = LT_HSA_FUNCTIONS(NAME);
  char *slot = (char *)&lt_hsa;
  for (const char *name = names; name < names + sizeof names - 1; name += strlen(name) + 1) {
    void *address = dlsym(library, name);
    if (!address)
      return lt_error_with_remedy(
          lt_fail(LT_ERR_UNSUPPORTED, LIBRARY " lacks %s: it must be from ROCm 5.2 or later", name),
          "update ROCm's runtime");
    memcpy(slot, (void *)&address, sizeof address);
    slot += sizeof address;
  }
  return NULL;
}

/* hsa_init reports every failure as a lack of resources. The usual cause is a render node that the
 * user may not open. */
static lt_status explain_init_failure(lt_status error) {
  enum { FIRST_RENDER_NODE = 128, RENDER_NODES = 128 };
  for (int minor = FIRST_RENDER_NODE; minor < FIRST_RENDER_NODE + RENDER_NODES; minor++) {
    char path[32];
    snprintf(path, sizeof path, "/dev/dri/renderD%d", minor);
    if (access(path, R_OK | W_OK) != 0 && errno == EACCES)
      return lt_error_with_remedy(
          lt_fail(LT_ERR_HOST_IO, "hsa_init failed, and %s cannot be opened: %s" GROUP_ADVICE, path,
                  strerror(EACCES)),
          GROUP_REMEDY);
  }
  return error;
}

lt_status lt_hsa_load_driver(void) {
  void *library;
  LT_TRY(check_kernel_driver());
  LT_TRY(load_library(&library));
  LT_TRY(resolve_functions(library));
  lt_status error = lt_hsa_check("hsa_init", lt_hsa.init());
  return error ? explain_init_failure(error) : NULL;
}

static enum lt_error_code code_of(hsa_result result) {
  switch (result) {
  case LT_HSA_STATUS_ERROR_INVALID_ARGUMENT:
    return LT_ERR_INVALID_VALUE;
  case LT_HSA_STATUS_ERROR_OUT_OF_RESOURCES:
  case LT_HSA_STATUS_ERROR_INVALID_ALLOCATION: /* more than the pool has */
    return LT_ERR_OUT_OF_RESOURCES;
  case LT_HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS:
  case LT_HSA_STATUS_ERROR_INVALID_ISA:
  case LT_HSA_STATUS_ERROR_INVALID_ISA_NAME:
  case LT_HSA_STATUS_ERROR_INVALID_CODE_OBJECT:
    return LT_ERR_INVALID_BINARY;
  case LT_HSA_STATUS_ERROR_INVALID_SYMBOL_NAME:
    return LT_ERR_NOT_FOUND;
  case LT_HSA_STATUS_ERROR_VARIABLE_UNDEFINED:
    return LT_ERR_LINK_FAILURE;
  default:
    return LT_ERR_BACKEND_FAILURE;
  }
}

/* The runtime's text is "NAME: A sentence." */
lt_status lt_hsa_error(const char *call, hsa_result result) {
  const char *text = NULL;
  if (lt_hsa.status_string(result, &text) || !text)
    return lt_fail(code_of(result), "%s: HSA error %#x", call, result);
  size_t length = strlen(text);
  return lt_fail(code_of(result), "%s: %.*s", call,
                 (int)(length - (length && text[length - 1] == '.')), text);
}
