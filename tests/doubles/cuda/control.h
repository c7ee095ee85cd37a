/* Lets a test in the same process read the CUDA simulator's counters, make its calls fail and hold
 * its work back. Any thread may call these functions, at any time. */
#pragma once
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef enum {
  /* Totals, which reset_counts sets to zero. */
  CUDA_DOUBLE_CONTEXTS_CREATED,
  CUDA_DOUBLE_LOADS, /* Images passed to a load, valid or not. */
  CUDA_DOUBLE_LAUNCHES,
  CUDA_DOUBLE_WAITS,        /* Calls that waited for a stream, or found that it had finished. */
  CUDA_DOUBLE_COPY_THREADS, /* Distinct threads that issued a copy. */
  CUDA_DOUBLE_BYTES_FROM_PAGEABLE,
  CUDA_DOUBLE_BYTES_TO_PAGEABLE,
  CUDA_DOUBLE_BYTES_FROM_PINNED,
  CUDA_DOUBLE_BYTES_TO_PINNED,
  CUDA_DOUBLE_BYTES_BETWEEN_DEVICES,
  /* Current levels, which reset_counts leaves alone. */
  CUDA_DOUBLE_LIVE_DEVICE_BYTES, /* From cuMemAlloc and cuMemAllocManaged. */
  CUDA_DOUBLE_LIVE_PINNED_BYTES, /* Allocated or registered. */
  CUDA_DOUBLE_LIVE_STREAMS,
  CUDA_DOUBLE_LIVE_EVENTS,
  CUDA_DOUBLE_LIVE_MODULES,
  CUDA_DOUBLE_PENDING_WORK,
  CUDA_DOUBLE_BLOCKED_THREADS, /* Asleep inside a driver call. */
  CUDA_DOUBLE_COUNTERS
} cuda_double_counter;

enum { CUDA_DOUBLE_ALL_DEVICES = -1, CUDA_DOUBLE_UNTIL_RELEASED = -1 };

/* X(result, name, parameters), exported as cuda_double_<name>. A function is named without its
 * _v2 suffix, or "*" for any; a name that the simulator lacks aborts. */
#define CUDA_DOUBLE_CONTROLS(X)                                                             \
  X(uint64_t, calls, (const char *function))                                                \
  X(uint64_t, count, (cuda_double_counter counter, int device))                             \
  X(void, reset_counts, (void))                                                             \
  /* The nth call from now (1 is the next) does nothing and returns `result`. 0 disarms. */ \
  X(void, fail_call, (const char *function, uint64_t nth, unsigned result))                 \
  /* No work starts during a hold: queries return NOT_READY, and waits sleep. */            \
  X(void, hold, (int milliseconds))                                                         \
  X(void, release, (void))

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments form a declarator. */
#define CUDA_DOUBLE_MEMBER(result, name, parameters) result(*name) parameters;
typedef struct {
  CUDA_DOUBLE_CONTROLS(CUDA_DOUBLE_MEMBER)
} cuda_double;

static inline bool cuda_double_bind(void *library, const char *name, void *out_function) {
  void *symbol = dlsym(library, name);
  memcpy(out_function, &symbol, sizeof symbol);
  return symbol != NULL;
}

/* Loads libcuda.so.1, without calling cuInit. Returns false if there is no such library, or if it
 * is not the simulator. */
static inline bool cuda_double_open(cuda_double *out) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  bool found = library != NULL;
#define CUDA_DOUBLE_BIND(result, name, parameters) \
  found = found && cuda_double_bind(library, "cuda_double_" #name, (void *)&out->name);
  CUDA_DOUBLE_CONTROLS(CUDA_DOUBLE_BIND)
  return found;
}
