/* Finds the locks among the loader's variables, since glibc does not export them. They lie side by
 * side, and the one for the list gives them away: it is held during dl_iterate_phdr. */
#include "base/process/loader_locks.h"

#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include "base/process/object.h"

/* glibc has this from 2.32. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
extern char __libc_single_threaded __attribute__((weak, visibility("default")));

static _Atomic(pthread_mutex_t *) first_lock;

__attribute__((no_sanitize("address", "thread"))) static bool
is_recursive(const pthread_mutex_t *lock) {
  return lock->__data.__kind == PTHREAD_MUTEX_RECURSIVE;
}

__attribute__((no_sanitize("address", "thread"))) static void
find_locks(const struct lt_object *loader, void *unused) {
  (void)unused;
  int self = gettid();
  for (uintptr_t at = lt_align_up(loader->constants.end, sizeof(void *));
       !first_lock && at + 3 * sizeof(pthread_mutex_t) <= loader->memory.end;
       at += sizeof(void *)) {
    pthread_mutex_t *locks = (pthread_mutex_t *)at;
    if (is_recursive(&locks[0]) && is_recursive(&locks[1]) && locks[1].__data.__owner == self &&
        locks[1].__data.__count == 1)
      first_lock = locks;
  }
}

struct lt_loader_locks lt_loader_locks(void) {
  static atomic_bool has_searched;
  if (&__libc_single_threaded && __libc_single_threaded)
    return (struct lt_loader_locks){0};
  if (!has_searched) {
    lt_object_visit_named("ld-", find_locks, NULL);
    has_searched = true;
  }
  pthread_mutex_t *locks = first_lock;
  if (!locks)
    return (struct lt_loader_locks){0};
  return (struct lt_loader_locks){&locks[0], is_recursive(&locks[2]) ? &locks[2] : NULL, &locks[1]};
}

/* Returns null after a second. The holder is then probably in a constructor or a callback, where
 * the loader's state is whole, and may be waiting for this thread. */
static pthread_mutex_t *lock_unless_stuck(pthread_mutex_t *lock) {
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_sec++;
  return lock && pthread_mutex_timedlock(lock, &deadline) == 0 ? lock : NULL;
}

static LT_THREAD_LOCAL bool holds_load_lock, holds_list_lock;

void lt_loader_before_fork(void) {
  struct lt_loader_locks locks = lt_loader_locks();
  holds_load_lock = lock_unless_stuck(locks.load);
  holds_list_lock = lock_unless_stuck(locks.list);
}

void lt_loader_after_fork(bool is_child) {
  pthread_mutex_t *locks = first_lock;
  if (!locks)
    return;
  if (is_child) { /* glibc resets the other two */
    locks[1] = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    return;
  }
  if (holds_list_lock)
    pthread_mutex_unlock(&locks[1]);
  if (holds_load_lock)
    pthread_mutex_unlock(&locks[0]);
}
