/* The hooks through which the runtime calls liblighter-diagnostics.so, the library behind
 * LIGHTER_PROFILE, LIGHTER_TRACE and LIGHTER_CHECK. The library is opened only if one of those is
 * set. Otherwise each hook costs one load and one branch. Any thread may call. */
#pragma once
#include "core/memory/memory.h"
#include "core/queue/queue.h"

struct lt_span; /* one operation that is being timed */
struct omp_diagnostics;

/* Where the application called the Offload API. Only `routine` is never null. */
struct lt_call {
  const char *routine, *file, *function;
  unsigned line;
};

/* The core holds none of its locks while it calls a hook. */
struct lt_diagnostics {
  void (*exiting)(void);  /* destructors are running */
  void (*stopping)(void); /* the runtime is about to end the process without exit handlers */

  /* A `before_` hook is called before an operation is submitted, and `launched` or `after` is
   * called afterwards, even if the operation was refused. A span may be null. A null queue means
   * that the operation has finished when its call returns. */
  struct lt_span *(*before_launch)(struct lt_queue *queue, const struct lt_symbol *kernel,
                                   const struct lt_launch *launch);
  void (*launched)(struct lt_span *span, struct lt_queue *queue, const struct lt_symbol *kernel,
                   const struct lt_launch *launch, lt_status outcome);
  struct lt_span *(*before_copy)(struct lt_queue *queue, const struct lt_copy *copy);
  struct lt_span *(*before_fill)(struct lt_queue *queue, struct lt_device *device, size_t size);
  void (*after)(struct lt_span *span, lt_status outcome);

  /* This thread has been waiting for the device, or running a host function, from `since` (a time
   * from lt_clock_now) until now. */
  void (*waited)(const struct lt_device *device, uint64_t since);
  void (*called_host)(struct lt_queue *queue, uint64_t since);

  void (*finished)(struct lt_queue *queue);  /* the queue's stream was found to be idle */
  void (*releasing)(struct lt_queue *queue); /* the queue is about to be freed */

  /* The application has entered an API routine. This thread's operations belong to that call until
   * it enters another. The strings are valid only until the routine returns. */
  void (*entering)(const struct lt_call *call);

  /* These concern an application's allocations. `guard_for` returns how many guard bytes an
   * allocation of that size needs at each end. */
  size_t (*guard_for)(size_t size);
  void (*allocated)(const struct lt_allocation *allocation);
  void (*freeing)(const struct lt_allocation *allocation);

  const struct omp_diagnostics *openmp;
};

/* The library's only export. Every call returns the same table. */
LT_API const struct lt_diagnostics *lt_diagnostics_open(void);

/* Null until lt_diagnostics_start has opened the library, and constant afterwards. */
LT_API extern const struct lt_diagnostics *_Atomic lt_diagnostics;

static inline bool lt_diagnostics_are_on(void) {
  return LT_UNLIKELY(atomic_load_explicit(&lt_diagnostics, memory_order_relaxed));
}

/* Opens the library if the settings ask for it. A front end calls this before its first work, with
 * no lock held. If the library cannot be opened, this logs an error and the diagnostics stay
 * off. */
LT_API void lt_diagnostics_start(void);

/* Call these before and after waiting for a device, and pass the first one's result as `since`.
 * That result is 0 if the diagnostics are off. */
static inline uint64_t lt_diagnostics_begin_wait(void) {
  return lt_diagnostics_are_on() ? lt_clock_now() : 0;
}
static inline void lt_diagnostics_end_wait(const struct lt_device *device, uint64_t since) {
  if (LT_UNLIKELY(since))
    lt_diagnostics->waited(device, since);
}

/* Calls lt_queue_launch between the launch hooks. It is for an application's kernels, except those
 * of OpenMP constructs. */
static inline lt_status lt_launch_with_diagnostics(struct lt_queue *queue, struct lt_symbol *kernel,
                                                   const struct lt_launch *launch) {
  if (!lt_diagnostics_are_on())
    return lt_queue_launch(queue, kernel, launch);
  struct lt_span *span = lt_diagnostics->before_launch(queue, kernel, launch);
  lt_status outcome = lt_queue_launch(queue, kernel, launch);
  lt_diagnostics->launched(span, queue, kernel, launch, outcome);
  return outcome;
}
