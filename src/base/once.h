/* Does something once, and remembers how it went. */
#pragma once
#include <stdatomic.h>

#include "base/error.h"

/* Starts as zeros. */
struct lt_once {
  atomic_uint state;
  lt_status outcome;
};

enum { LT_ONCE_DONE = 1 };

typedef lt_status (*lt_once_fn)(void *argument);

lt_status lt_once_run(struct lt_once *once, lt_once_fn function, void *argument);

static inline bool lt_once_is_done(struct lt_once *once) {
  return atomic_load_explicit(&once->state, memory_order_acquire) == LT_ONCE_DONE;
}

/* The first caller runs `function` while later ones wait; all get its result. A child that was
 * forked in the meantime runs it afresh. The function must not come back to the same `once`. */
static inline lt_status lt_once(struct lt_once *once, lt_once_fn function, void *argument) {
  return LT_LIKELY(lt_once_is_done(once)) ? once->outcome : lt_once_run(once, function, argument);
}

/* Replaces the result. Only for a process with one thread, such as a child just forked. */
void lt_once_set_outcome(struct lt_once *once, lt_status outcome);
