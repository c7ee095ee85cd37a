/* Runs a function once, as pthread_once does, and remembers its outcome. Any thread may call. */
#pragma once
#include <stdatomic.h>

#include "base/error.h"

/* An lt_once starts as zeros. */
struct lt_once {
  atomic_uint state;
  lt_status outcome;
};

enum { LT_ONCE_DONE = 1 };

typedef lt_status (*lt_once_fn)(void *argument);

/* The slow path of lt_once. */
lt_status lt_once_run(struct lt_once *once, lt_once_fn function, void *argument);

static inline bool lt_once_is_done(struct lt_once *once) {
  return atomic_load_explicit(&once->state, memory_order_acquire) == LT_ONCE_DONE;
}

/* The first caller runs `function` while later ones block, and all return its result. A failure is
 * remembered too, and never retried. A child that is forked while the function runs calls it
 * afresh. The function must not re-enter the same `once`. */
static inline lt_status lt_once(struct lt_once *once, lt_once_fn function, void *argument) {
  return LT_LIKELY(lt_once_is_done(once)) ? once->outcome : lt_once_run(once, function, argument);
}

/* Marks the `once` as done with this outcome, replacing any earlier one. No other thread may be
 * reading the outcome, which holds in a child that has just been forked. */
void lt_once_set_outcome(struct lt_once *once, lt_status outcome);
