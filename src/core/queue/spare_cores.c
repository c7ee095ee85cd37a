/* Runs work on threads that last only for the call, and that may use the launcher's cores. */
#include "core/queue/spare_cores.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

#include "base/settings.h"
#include "base/thread.h"

enum { THREADS_OF_ONE_CORE = 2, MAX_THREADS = 7 };

struct job {
  void (*work)(void *);
  void *argument;
};

static void *thread_main(void *argument) {
  const struct job *job = argument;
  pthread_setname_np(pthread_self(), "lighter-copier");
  job->work(job->argument);
  return NULL;
}

/* Returns how many threads have started. They start on their cores, since the caller's is busy. */
static unsigned start_threads(pthread_t *threads, unsigned wanted, const cpu_set_t *cores,
                              size_t cores_size, struct job *job) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  sigset_t blocked, before;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGSEGV); /* the copy's addresses are the program's */
  sigdelset(&blocked, SIGBUS);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  unsigned count = 0;
  if (!pthread_attr_setaffinity_np(&attributes, cores_size, cores))
    while (count < wanted && !pthread_create(&threads[count], &attributes, thread_main, job))
      count++;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  pthread_attr_destroy(&attributes);
  return count;
}

bool lt_spare_cores_run(unsigned width, void (*work)(void *), void *argument) {
  uint64_t ranks = lt_settings()->local_ranks;
  cpu_set_t cores[8];
  if (lt_thread_cores() > THREADS_OF_ONE_CORE || !ranks || ranks == LT_UNSET ||
      sched_getaffinity(getppid(), sizeof cores, cores))
    return false;
  width = (unsigned)lt_min(width, (size_t)CPU_COUNT_S(sizeof cores, cores) / ranks);
  if (width <= lt_thread_cores())
    return false;
  struct job job = {work, argument};
  pthread_t threads[MAX_THREADS];
  unsigned count =
      start_threads(threads, (unsigned)lt_min(width - 1, MAX_THREADS), cores, sizeof cores, &job);
  work(argument);
  while (count)
    pthread_join(threads[--count], NULL);
  return true;
}
