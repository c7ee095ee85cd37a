/* Implements the pool of worker threads. A caller posts its job on a list, works on it too, and
 * then withdraws it and waits for the workers that joined. */
#include "base/parallel.h"

#include <pthread.h>
#include <unistd.h>

#include "base/fork.h"
#include "base/list.h"
#include "base/thread.h"

struct job {
  struct lt_list link; /* in pool.jobs while it wants more workers */
  void (*work)(void *);
  void *argument;
  unsigned workers_wanted;
  atomic_uint workers;
};

static void forget_workers(struct lt_fork_lock *lock);

static struct {
  struct lt_fork_lock lock;
  struct lt_list jobs;
  unsigned threads;
  atomic_uint last_index;
  atomic_bool main_has_ended;
  struct lt_signal posted, finished;
} pool = {.lock.in_child = forget_workers, .jobs = LT_LIST_INIT(pool.jobs)};

static void forget_workers(struct lt_fork_lock *lock) {
  (void)lock;
  lt_list_init(&pool.jobs);
  pool.threads = 0;
  atomic_store(&pool.last_index, 0);
  atomic_store(&pool.posted.sleepers, 0);
  atomic_store(&pool.finished.sleepers, 0);
}

static struct job *join_job(void) {
  struct job *job = NULL;
  lt_fork_lock_acquire(&pool.lock);
  if (!lt_list_is_empty(&pool.jobs)) {
    job = LT_CONTAINER(pool.jobs.next, struct job, link);
    atomic_fetch_add(&job->workers, 1);
    if (--job->workers_wanted == 0)
      lt_list_remove(&job->link);
  }
  lt_fork_lock_release(&pool.lock);
  return job;
}

static LT_THREAD_LOCAL unsigned worker_index;

unsigned lt_parallel_worker_index(void) { return worker_index; }

/* Once `main` has called pthread_exit, the process ends with its last thread, so no worker may stay
 * idle. */
static void note_end_of_main(void *unused) {
  (void)unused;
  pool.main_has_ended = true;
  lt_signal_notify(&pool.posted);
}

__attribute__((constructor)) static void watch_main(void) {
  pthread_key_t key;
  if (gettid() == getpid() && pthread_key_create(&key, note_end_of_main) == 0)
    pthread_setspecific(key, &pool);
}

/* Workers leave from the highest index down, so that the indexes stay dense. */
static bool try_to_leave(void) {
  unsigned highest = worker_index;
  lt_fork_lock_acquire(&pool.lock);
  bool leaves = lt_list_is_empty(&pool.jobs) &&
                atomic_compare_exchange_strong(&pool.last_index, &highest, worker_index - 1);
  pool.threads -= leaves;
  lt_fork_lock_release(&pool.lock);
  if (leaves)
    lt_signal_notify(&pool.posted);
  return leaves;
}

static void *worker_main(void *unused) {
  worker_index = atomic_fetch_add(&pool.last_index, 1) + 1;
  for (;;) {
    unsigned seen = lt_signal_read(&pool.posted);
    struct job *job = join_job();
    if (!job && pool.main_has_ended && try_to_leave())
      return unused;
    if (!job) {
      lt_signal_wait(&pool.posted, seen);
      continue;
    }
    job->work(job->argument);
    if (atomic_fetch_sub(&job->workers, 1) == 1) /* the job may be freed after this */
      lt_signal_notify(&pool.finished);
  }
}

static void post(struct job *job) {
  lt_fork_lock_acquire(&pool.lock);
  lt_list_append(&pool.jobs, &job->link);
  unsigned missing = job->workers_wanted > pool.threads ? job->workers_wanted - pool.threads : 0;
  pool.threads += missing;
  lt_fork_lock_release(&pool.lock);
  lt_signal_notify(&pool.posted);

  while (missing && !lt_thread_start("lighter-helper", worker_main, NULL))
    missing--;
  if (missing) { /* the job only takes longer without them */
    lt_fork_lock_acquire(&pool.lock);
    pool.threads -= missing;
    lt_fork_lock_release(&pool.lock);
  }
}

static void withdraw(struct job *job) {
  lt_fork_lock_acquire(&pool.lock);
  lt_list_remove(&job->link);
  lt_fork_lock_release(&pool.lock);
  for (;;) {
    unsigned seen = lt_signal_read(&pool.finished);
    if (atomic_load(&job->workers) == 0)
      return;
    lt_signal_wait(&pool.finished, seen);
  }
}

void lt_parallel_run(unsigned width, void (*work)(void *), void *argument) {
  width = (unsigned)lt_min(width, lt_thread_cores());
  if (width <= 1) {
    work(argument);
    return;
  }
  struct job job = {.work = work, .argument = argument, .workers_wanted = width - 1};
  post(&job);
  work(argument);
  withdraw(&job);
}
