/* Implements fork locks with pthread_atfork. The handlers take every listed lock before a fork, and
 * release them in both processes afterwards. */
#include "base/fork.h"

#include <pthread.h>

#include "base/process/loader_locks.h"

static unsigned generation;
static struct lt_lock list_lock;
static struct lt_fork_lock *locks;

unsigned lt_fork_generation(void) { return generation; }

void lt_fork_lock_list(struct lt_fork_lock *lock) {
  lt_lock_acquire(&list_lock);
  if (!atomic_load(&lock->listed)) {
    lock->next = locks;
    locks = lock;
    atomic_store(&lock->listed, true);
  }
  lt_lock_release(&list_lock);
}

/* Tries to take every lock but `held`, which is null or already taken, and returns null on success.
 * If a lock is busy, releases all of them, including `held`, and returns the busy one. */
static struct lt_fork_lock *try_all(struct lt_fork_lock *held) {
  struct lt_fork_lock *busy = locks;
  while (busy && (busy == held || lt_lock_try(&busy->lock)))
    busy = busy->next;
  if (!busy)
    return NULL;
  for (struct lt_fork_lock *lock = locks; lock && lock != busy; lock = lock->next)
    if (lock != held)
      lt_fork_lock_release(lock);
  if (held)
    lt_fork_lock_release(held);
  return busy;
}

/* This never waits for one lock while it holds another, so it need not know their order. */
static void take_all(void) {
  for (struct lt_fork_lock *held = NULL;;) {
    if (held && !lt_lock_try(&list_lock)) {
      lt_fork_lock_release(held);
      held = NULL;
    }
    if (!held)
      lt_lock_acquire(&list_lock);
    held = try_all(held);
    if (!held)
      return;
    lt_lock_release(&list_lock);
    lt_lock_acquire(&held->lock);
  }
}

static void release_all(void) {
  for (struct lt_fork_lock *lock = locks; lock; lock = lock->next)
    lt_fork_lock_release(lock);
  lt_lock_release(&list_lock);
}

static void before_fork(void) {
  lt_loader_before_fork(); /* first, since a constructor may need one of the locks */
  take_all();
}

static void in_parent(void) {
  release_all();
  lt_loader_after_fork(false);
}

static void in_child(void) {
  lt_loader_after_fork(true);
  generation++;
  for (struct lt_fork_lock *lock = locks; lock; lock = lock->next)
    if (lock->in_child)
      lock->in_child(lock);
  release_all();
}

__attribute__((constructor)) static void register_fork_handlers(void) {
  pthread_atfork(before_fork, in_parent, in_child);
}
