/* Wraps dlsym, and through it each function of CUDA or HSA that can fail. Failures are injected
 * before the driver is called, so this works on a real driver as well as on a simulator. */
#include "trust/intercept_internal.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends/cuda/driver_api.h"

enum { HSA_ERROR = 0x1000, HSA_OUT_OF_RESOURCES = 0x1008 };

/* Prefixes of the drivers' function names. Each list ends with null. */
static const char *const infallible[] = {
    "cuGetError",       "hsa_status_string", "hsa_signal_load",
    "hsa_signal_store", "hsa_signal_wait",   "hsa_signal_silent",
    "hsa_queue_load",   "hsa_queue_add",     NULL};
static const char *const creating[] = {"cuMemAlloc",
                                       "cuMemHostAlloc",
                                       "cuMemHostRegister",
                                       "cuModuleLoad",
                                       "cuStreamCreate",
                                       "cuEventCreate",
                                       "hsa_amd_memory_pool_allocate",
                                       "hsa_amd_memory_lock",
                                       "hsa_code_object_reader_create",
                                       "hsa_executable_create",
                                       "hsa_queue_create",
                                       "hsa_amd_signal_create",
                                       NULL};
static const char *const releasing[] = {"cuMemFree",
                                        "cuMemHostUnregister",
                                        "cuModuleUnload",
                                        "cuStreamDestroy",
                                        "cuEventDestroy",
                                        "hsa_amd_memory_pool_free",
                                        "hsa_amd_memory_unlock",
                                        "hsa_code_object_reader_destroy",
                                        "hsa_executable_destroy",
                                        "hsa_queue_destroy",
                                        "hsa_signal_destroy",
                                        NULL};

static bool starts_with(const char *name, const char *start) {
  return !strncmp(name, start, strlen(start));
}

static bool is_among(const char *name, const char *const *list) {
  while (*list && !starts_with(name, *list))
    list++;
  return *list != NULL;
}

/* Every parameter of both drivers is an integer or a pointer, and none has more than these. */
#define WORDS                                                                                \
  uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g, \
      uintptr_t h, uintptr_t i, uintptr_t j, uintptr_t k
#define WORDS_ a, b, c, d, e, f, g, h, i, j, k
typedef unsigned driver_function(WORDS);

static struct callee {
  char name[64];
  driver_function *function;
  bool creates, releases;
} callees[128];

static unsigned error_of(const struct callee *callee, bool is_full) {
  if (starts_with(callee->name, "cu"))
    return is_full ? LT_CUDA_ERROR_OUT_OF_MEMORY : LT_CUDA_ERROR_UNKNOWN;
  return is_full ? HSA_OUT_OF_RESOURCES : HSA_ERROR;
}

/* An object that the driver refuses to release no longer counts as Lighter's. */
static unsigned call(const struct callee *callee, WORDS) {
  bool is_full;
  unsigned result = driver_call_fails(callee->name, &is_full) ? error_of(callee, is_full)
                                                              : callee->function(WORDS_);
  count_resource(HELD_DRIVER, (callee->creates && !result) - callee->releases);
  return result;
}

/* clang-format off */
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define SIXTY_FOUR(X, n) \
  EIGHT(X, n##0) EIGHT(X, n##1) EIGHT(X, n##2) EIGHT(X, n##3) \
  EIGHT(X, n##4) EIGHT(X, n##5) EIGHT(X, n##6) EIGHT(X, n##7)
#define EACH_CALLEE(X) SIXTY_FOUR(X, 00) SIXTY_FOUR(X, 01)
/* clang-format on */

#define DEFINE_CALLER(octal) \
  static unsigned call_##octal(WORDS) { return call(&callees[octal], WORDS_); }
EACH_CALLEE(DEFINE_CALLER)

#define LIST_CALLER(octal) call_##octal,
static driver_function *const callers[] = {EACH_CALLEE(LIST_CALLER)};

static void *wrapper_dlsym(void *library, const char *name) {
  static atomic_size_t count;
  void *function = dlsym(library, name);
  if (!function || !(starts_with(name, "cu") || starts_with(name, "hsa_")) ||
      is_among(name, infallible))
    return function;
  size_t index = count++;
  if (index >= sizeof callees / sizeof *callees)
    abort();
  callees[index] = (struct callee){.function = (driver_function *)function,
                                   .creates = is_among(name, creating),
                                   .releases = is_among(name, releasing)};
  snprintf(callees[index].name, sizeof callees[index].name, "%s", name);
  return (void *)callers[index];
}

const struct wrapper driver_wrappers[] = {WRAPPER(dlsym), {0}};
