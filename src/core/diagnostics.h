/* The observer: the library behind LIGHTER_PROFILE, LIGHTER_TRACE and LIGHTER_CHECK. It is opened
 * only if one of them is set, and otherwise each place that would call it costs one test of one
 * word. Any thread may call. */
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

/* None of these is called with a lock of the core's held. */
struct lt_diagnostics {
  void (*exiting)(void);  /* destructors are running */
  void (*stopping)(void); /* the runtime is about to end the process without exit handlers */

  /* These go round an operation that is submitted, or refused. A span may be null. A null queue
   * means that the operation is over when its call returns. */
  struct lt_span *(*before_launch)(struct lt_queue *queue, const struct lt_symbol *kernel,
                                   const struct lt_launch *launch);
  void (*launched)(struct lt_span *span, struct lt_queue *queue, const struct lt_symbol *kernel,
                   const struct lt_launch *launch, lt_status outcome);
  struct lt_span *(*before_copy)(struct lt_queue *queue, const struct lt_copy *copy);
  struct lt_span *(*before_fill)(struct lt_queue *queue, struct lt_device *device, size_t size);
  void (*after)(struct lt_span *span, lt_status outcome);

  /* This thread has been busy since then, on lt_clock_now's clock. */
  void (*waited)(const struct lt_device *device, uint64_t since);
  void (*called_host)(struct lt_queue *queue, uint64_t since);

  void (*finished)(struct lt_queue *queue); /* its stream was found idle */
  void (*releasing)(struct lt_queue *queue);

  /* The call lasts until this thread's next one, but its strings only until it returns. */
  void (*entering)(const struct lt_call *call);

  /* An application's memory. The first gives how many spare bytes it needs at each end. */
  size_t (*guard_for)(size_t size);
  void (*allocated)(const struct lt_allocation *allocation);
  void (*freeing)(const struct lt_allocation *allocation);

  const struct omp_diagnostics *openmp;
};

/* The library's one export. Each call gives the same table. */
LT_API const struct lt_diagnostics *lt_diagnostics_open(void);

/* Null until lt_diagnostics_start has found one, and then never changes. */
LT_API extern const struct lt_diagnostics *_Atomic lt_diagnostics;

static inline bool lt_diagnostics_are_on(void) {
  return LT_UNLIKELY(atomic_load_explicit(&lt_diagnostics, memory_order_relaxed));
}

/* Opens the library if the settings ask for it. A front end calls this before its first work, with
 * no lock held. */
LT_API void lt_diagnostics_start(void);

/* Go round a wait for a device. */
static inline uint64_t lt_diagnostics_begin_wait(void) {
  return lt_diagnostics_are_on() ? lt_clock_now() : 0;
}
static inline void lt_diagnostics_end_wait(const struct lt_device *device, uint64_t since) {
  if (LT_UNLIKELY(since))
    lt_diagnostics->waited(device, since);
}

/* lt_queue_launch for an application's kernel, other than that of an OpenMP construct. */
static inline lt_status lt_launch_with_diagnostics(struct lt_queue *queue, struct lt_symbol *kernel,
                                                   const struct lt_launch *launch) {
  if (!lt_diagnostics_are_on())
    return lt_queue_launch(queue, kernel, launch);
  struct lt_span *span = lt_diagnostics->before_launch(queue, kernel, launch);
  lt_status outcome = lt_queue_launch(queue, kernel, launch);
  lt_diagnostics->launched(span, queue, kernel, launch, outcome);
  return outcome;
}
