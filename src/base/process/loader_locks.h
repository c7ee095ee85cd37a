/* The dynamic loader's own locks. Any thread may call. */
#pragma once
#include <pthread.h>

#include "base/base.h"

/* Each is recursive. They are in the order in which the loader takes them. */
struct lt_loader_locks {
  pthread_mutex_t *load; /* held throughout dlopen, dlclose and dlsym, constructors included */
  pthread_mutex_t *tls;  /* held while objects are mapped and relocated; null before glibc 2.35 */
  pthread_mutex_t *list; /* held during dl_iterate_phdr, and while the list of objects changes */
};

/* Returns nulls if the process has only ever had one thread, or the locks cannot be found. */
struct lt_loader_locks lt_loader_locks(void);

/* Returns the ID of the thread that holds the lock, or 0. */
__attribute__((no_sanitize("thread"))) static inline int lt_mutex_holder(pthread_mutex_t *lock) {
  return lock ? __atomic_load_n(&lock->__data.__owner, __ATOMIC_RELAXED) : 0;
}

/* For the fork handlers. These keep other threads out of the loader during a fork, since the child
 * could not use a loader that was half way through its work. */
void lt_loader_before_fork(void);
void lt_loader_after_fork(bool is_child);
