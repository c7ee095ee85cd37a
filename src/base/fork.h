/* Keeps a forked child from inheriting a held lock, or waiting for a thread that it does not have.
 * Any thread may call. */
#pragma once
#include "base/sync.h"

/* Returns a number that grows by one in each forked child. State that depends on a thread or a
 * driver stores the number, to tell later whether it was inherited. */
LT_API unsigned lt_fork_generation(void);

/* A lock that is held across every fork, so that the child finds the data that it protects
 * consistent. It starts as zeros and, once used, must live as long as the process. Such locks may
 * nest in any consistent order. A thread must not fork while it holds one. */
struct lt_fork_lock {
  struct lt_lock lock;
  /* Optional. Runs in the child, which has one thread, while every such lock is held. */
  void (*in_child)(struct lt_fork_lock *lock);
  atomic_bool listed;
  struct lt_fork_lock *next;
};

/* For lt_fork_lock_acquire: adds the lock, on its first use, to the list that fork takes. */
LT_API void lt_fork_lock_list(struct lt_fork_lock *lock);

static inline void lt_fork_lock_acquire(struct lt_fork_lock *lock) {
  if (LT_UNLIKELY(!atomic_load_explicit(&lock->listed, memory_order_acquire)))
    lt_fork_lock_list(lock);
  lt_lock_acquire(&lock->lock);
}

static inline void lt_fork_lock_release(struct lt_fork_lock *lock) { lt_lock_release(&lock->lock); }
