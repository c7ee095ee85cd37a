/* Locks, signals and polling for the runtime's threads. Every object starts as zeros and needs no
 * clean-up. A lock or signal sleeps or wakes through a system call only when it has to. */
#pragma once
#include <stdatomic.h>

#include "base/base.h"

/* Sleeps while *word equals `seen`. May return early. */
void lt_futex_wait(atomic_uint *word, unsigned seen);
void lt_futex_wake_all(atomic_uint *word);

/* A mutex that spins briefly before it sleeps. It is not recursive. Data that a forked child may
 * use needs an lt_fork_lock instead. */
struct lt_lock {
  atomic_uint state;
};

enum { LT_LOCK_FREE, LT_LOCK_HELD, LT_LOCK_CONTENDED };

/* The slow paths of the inline functions below. */
LT_API void lt_lock_acquire_contended(struct lt_lock *lock);
LT_API void lt_lock_wake_one(struct lt_lock *lock);

static inline bool lt_lock_try(struct lt_lock *lock) {
  unsigned expected = LT_LOCK_FREE;
  return atomic_compare_exchange_strong(&lock->state, &expected, LT_LOCK_HELD);
}

static inline void lt_lock_acquire(struct lt_lock *lock) {
  if (LT_UNLIKELY(!lt_lock_try(lock)))
    lt_lock_acquire_contended(lock);
}

static inline void lt_lock_release(struct lt_lock *lock) {
  if (LT_UNLIKELY(atomic_exchange(&lock->state, LT_LOCK_FREE) == LT_LOCK_CONTENDED))
    lt_lock_wake_one(lock);
}

/* A signal tells threads that something has changed, like a condition variable that needs no mutex.
 * A waiter reads the signal, tests its condition, and then waits with the value that it read. A
 * notification after the read is never missed. */
struct lt_signal {
  atomic_uint changes, sleepers;
};

static inline unsigned lt_signal_read(struct lt_signal *signal) {
  return atomic_load(&signal->changes);
}

/* Spins briefly, then sleeps. May return early. */
void lt_signal_wait(struct lt_signal *signal, unsigned seen);

/* Sleeps without spinning, for a waiter whose core the notifier may need. May return early. */
void lt_signal_sleep(struct lt_signal *signal, unsigned seen);

static inline void lt_signal_notify(struct lt_signal *signal) {
  atomic_fetch_add(&signal->changes, 1);
  if (atomic_load(&signal->sleepers))
    lt_futex_wake_all(&signal->changes);
}

/* Returns the monotonic clock's time in nanoseconds. */
LT_API uint64_t lt_clock_now(void);

/* Paces a polling loop: `for (struct lt_spin spin = {0}; !ready() && lt_spin(&spin, budget);)`. */
struct lt_spin {
  uint64_t start;
};

/* Pauses for a moment, and returns false once `budget_ns` have passed since the first call. After
 * the first 25 microseconds, or with one core, it yields the core to other threads. */
LT_API bool lt_spin(struct lt_spin *spin, uint64_t budget_ns);
