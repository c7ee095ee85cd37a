/* Implements nest_locks.h. A table names the owner of each lock that is set. The owner also holds
 * libomp's lock, once, so that tools see it and the host's threads are excluded. */
#include "omp/cpu/nest_locks.h"

#include <stdalign.h>
#include <stdlib.h>

#include "base/fork.h"
#include "omp/common/report.h"
#include "omp/cpu/tasks.h"

struct claim {
  struct claim *next;
  const void *lock;
  uint64_t task;
  const void *thread; /* the address of its lt_omp_task, or null if the task is untied */
  int depth;
};

struct bucket {
  alignas(64) struct lt_fork_lock lock;
  struct claim *claims;
  struct lt_signal released;
};

static struct bucket *bucket_of(const void *lock) {
  static struct bucket buckets[64];
  return &buckets[(uintptr_t)lock / sizeof(void *) % LT_COUNT(buckets)];
}

/* Returns the link to the lock's claim, which is null if it has none. The bucket is locked. */
static struct claim **find_claim(struct bucket *bucket, const void *lock) {
  struct claim **link = &bucket->claims;
  while (*link && (*link)->lock != lock)
    link = &(*link)->next;
  return link;
}

static struct claim *new_claim(const void *lock, uint64_t task) {
  struct claim *claim = malloc(sizeof *claim);
  if (claim)
    *claim = (struct claim){
        .lock = lock, .task = task, .thread = lt_omp_task.is_untied ? NULL : &lt_omp_task};
  return claim;
}

/* The outcomes of try_claim other than a depth. */
enum { HELD_ELSEWHERE = 0, HELD_ON_THIS_THREAD = -1, NO_MEMORY = -2 };

static int try_claim(const void *lock) {
  struct bucket *bucket = bucket_of(lock);
  uint64_t task = lt_omp_task_number();
  lt_fork_lock_acquire(&bucket->lock);
  struct claim **link = find_claim(bucket, lock);
  if (!*link)
    *link = new_claim(lock, task);
  struct claim *claim = *link;
  int outcome = !claim                          ? NO_MEMORY
                : claim->task == task           ? ++claim->depth
                : claim->thread == &lt_omp_task ? HELD_ON_THIS_THREAD
                                                : HELD_ELSEWHERE;
  lt_fork_lock_release(&bucket->lock);
  if (outcome == NO_MEMORY)
    lt_omp_stop(NULL, "cannot set a nestable lock: %s", lt_no_host_memory.text);
  return outcome;
}

static void drop_claim(const void *lock) {
  struct bucket *bucket = bucket_of(lock);
  lt_fork_lock_acquire(&bucket->lock);
  struct claim **link = find_claim(bucket, lock), *claim = *link;
  if (claim)
    *link = claim->next;
  lt_fork_lock_release(&bucket->lock);
  free(claim);
  lt_signal_notify(&bucket->released);
}

/* An earlier lock at this address may have been left set. */
void lt_omp_init_nest_lock(void *lock) {
  drop_claim(lock);
  lt_libomp_routines()->omp_init_nest_lock(lock);
}

void lt_omp_set_nest_lock(void *lock) {
  struct lt_signal *released = &bucket_of(lock)->released;
  int outcome;
  for (unsigned seen; seen = lt_signal_read(released), !(outcome = try_claim(lock));)
    lt_signal_wait(released, seen);
  if (outcome == HELD_ON_THIS_THREAD)
    lt_omp_stop(NULL, "omp_set_nest_lock would wait for ever: the lock belongs to another task, "
                      "which has ended or is suspended on the same thread");
  if (outcome == 1)
    lt_libomp_routines()->omp_set_nest_lock(lock);
}

int lt_omp_test_nest_lock(void *lock) {
  int outcome = try_claim(lock);
  if (outcome == 1 && !lt_libomp_routines()->omp_test_nest_lock(lock)) {
    drop_claim(lock);
    return 0;
  }
  return outcome < 0 ? 0 : outcome;
}

/* As on a GPU, a task may unset a lock that another has set. */
void lt_omp_unset_nest_lock(void *lock) {
  struct bucket *bucket = bucket_of(lock);
  lt_fork_lock_acquire(&bucket->lock);
  struct claim *claim = *find_claim(bucket, lock);
  int depth = claim ? --claim->depth : 0;
  lt_fork_lock_release(&bucket->lock);
  if (!claim)
    lt_omp_stop(NULL, "omp_unset_nest_lock was given a lock that is not set");
  if (depth)
    return;
  lt_libomp_routines()->omp_unset_nest_lock(lock);
  drop_claim(lock);
}
