/* Implements the driver's life cycle (loading, cuInit, fork and exit), and the checks at the start
 * of every call. */
#include "driver.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

struct CUctx_st devices[MAX_DEVICES];
int device_count;
_Thread_local cu_context current_context;
_Thread_local bool in_host_function;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static enum { LOADED, RUNNING, FORKED, EXITED } stage;
static handle *newest_handle;

__attribute__((constructor)) static void announce_load(void) {
  log_configure();
  log_event("library loaded");
}

void driver_lock(void) { pthread_mutex_lock(&lock); }
void driver_unlock(void) { pthread_mutex_unlock(&lock); }
void driver_wake(void) { pthread_cond_broadcast(&changed); }

void driver_sleep(uint64_t deadline) {
  if (deadline == UINT64_MAX) {
    pthread_cond_wait(&changed, &lock);
    return;
  }
  struct timespec until = {(time_t)(deadline / 1000000000), (long)(deadline % 1000000000)};
  pthread_cond_clockwait(&changed, &lock, CLOCK_MONOTONIC, &until);
}

static cu_result refusal(call_needs needs) {
  if (needs == NEEDS_NOTHING)
    return LT_CUDA_SUCCESS;
  if (stage != RUNNING)
    return stage == EXITED ? LT_CUDA_ERROR_DEINITIALIZED : LT_CUDA_ERROR_NOT_INITIALIZED;
  if (in_host_function)
    return LT_CUDA_ERROR_NOT_PERMITTED;
  if (needs == NEEDS_INIT)
    return LT_CUDA_SUCCESS;
  return context_is_active(current_context) ? current_context->fault
                                            : LT_CUDA_ERROR_INVALID_CONTEXT;
}

cu_result driver_enter(call_id call, call_needs needs) {
  driver_lock();
  TRY(control_note_call(call));
  return refusal(needs);
}

void driver_leave(const cu_result *entered) {
  (void)entered;
  driver_unlock();
}

static void disown_in_child(void) {
  if (stage == RUNNING)
    stage = FORKED;
  driver_unlock();
}

static void shut_down(void *unused) {
  (void)unused;
  driver_lock();
  if (stage == RUNNING) {
    stage = EXITED;
    log_event("shut down");
  }
  driver_unlock();
}

static void configure(void) {
  pthread_atfork(driver_lock, driver_unlock, disown_in_child);
  driver_lock();
  log_configure();
  settings_read();
  driver_unlock();
}

cu_result cuInit(unsigned flags) {
  static pthread_once_t configured = PTHREAD_ONCE_INIT;
  pthread_once(&configured, configure);
  ENTER(cuInit, NEEDS_NOTHING);
  if (flags)
    return LT_CUDA_ERROR_INVALID_VALUE;
  if (stage != LOADED)
    return refusal(NEEDS_INIT);
  log_event("init devices=%d", device_count);
  if (!device_count)
    return LT_CUDA_ERROR_NO_DEVICE;
  stage = RUNNING;
  /* A real driver's atexit comes to this call. TSan's would leave out the library's handle. */
  extern void *__dso_handle;
  extern int __cxa_atexit(void (*function)(void *), void *argument, void *owner);
  __cxa_atexit(shut_down, NULL, (void *)&__dso_handle);
  return LT_CUDA_SUCCESS;
}

cu_result cuDriverGetVersion(int *version) {
  ENTER(cuDriverGetVersion, NEEDS_NOTHING);
  if (!version)
    return LT_CUDA_ERROR_INVALID_VALUE;
  *version = 13000;
  return LT_CUDA_SUCCESS;
}

static cu_result name_result(cu_result result, const char **out_name) {
#define CONSTANT_ROW(name, value) {#name, (value)},
  static const struct {
    const char *name;
    cu_result value;
  } constants[] = {LT_CUDA_CONSTANTS(CONSTANT_ROW) EXTRA_CUDA_CONSTANTS(CONSTANT_ROW)};
  if (!out_name)
    return LT_CUDA_ERROR_INVALID_VALUE;
  *out_name = NULL;
  for (size_t i = 0; i < COUNT_OF(constants); i++)
    if (constants[i].value == result && strncmp(constants[i].name, "CUDA_", 5) == 0)
      *out_name = constants[i].name;
  return *out_name ? LT_CUDA_SUCCESS : LT_CUDA_ERROR_INVALID_VALUE;
}

cu_result cuGetErrorName(cu_result result, const char **name) {
  ENTER(cuGetErrorName, NEEDS_NOTHING);
  return name_result(result, name);
}

/* The wording is the simulator's own, so that no test comes to depend on the real driver's. */
cu_result cuGetErrorString(cu_result result, const char **text) {
  ENTER(cuGetErrorString, NEEDS_NOTHING);
  TRY(name_result(result, text));
  *text = result ? "simulated error" : "no error";
  return LT_CUDA_SUCCESS;
}

void *handle_create(size_t size, const char *kind, cu_context context) {
  handle *created = must_allocate(size);
  *created = (handle){kind, context, newest_handle};
  newest_handle = created;
  return created;
}

void handles_destroy(cu_context context) {
  for (handle *each = newest_handle; each; each = each->older)
    if (each->context == context)
      each->kind = NULL;
}

cu_result handle_check(const void *object, const char *kind) {
  const handle *header = object;
  if (!header)
    return LT_CUDA_ERROR_INVALID_HANDLE;
  if (!header->kind || strcmp(header->kind, kind) != 0)
    die("%p is not a live %s", object, kind);
  return LT_CUDA_SUCCESS;
}
