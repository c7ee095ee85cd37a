/* A thread that waits for the dynamic loader cannot time itself, so it starts a watchdog thread to
 * print the warning. */
#include "omp/common/loader.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

#include "base/fork.h"
#include "base/log.h"
#include "base/sync.h"
#include "base/thread.h"

#define WARN_AFTER_NS UINT64_C(3000000000)
enum { POLL_NS = 20000000 };

/* The latest thread to register a library, until the loader has been seen free. */
static _Atomic pthread_t registering_thread;
static atomic_uint waiting, got_through;
static atomic_bool has_watchdog;

static void forget_threads(struct lt_fork_lock *lock) {
  (void)lock;
  waiting = 0;
  has_watchdog = false;
}

static struct lt_fork_lock fork_hook = {.in_child = forget_threads};

void lt_omp_loader_note_registration(void) { registering_thread = pthread_self(); }

/* Polls, and returns whether some thread waits for that long while none gets through. */
static bool is_stalled(void) {
  unsigned before = got_through;
  for (uint64_t start = lt_clock_now(), now = start; waiting && got_through == before;
       now = lt_clock_now()) {
    if (now - start >= WARN_AFTER_NS)
      return true;
    nanosleep(&(struct timespec){.tv_nsec = POLL_NS}, NULL);
  }
  return false;
}

static void *watchdog(void *unused) {
  while (!is_stalled()) {
    has_watchdog = false; /* first, so that a new waiter is seen or starts another watchdog */
    if (!waiting || atomic_exchange(&has_watchdog, true))
      return unused;
  }
  lt_log(LT_LOG_WARN,
         "offloading is waiting for another thread's dlopen to return\n  If a constructor there "
         "is waiting for this region, neither can go on: run one region on the constructor's own "
         "thread first.");
  has_watchdog = false;
  return unused;
}

void lt_omp_loader_await(void) {
  pthread_t thread = registering_thread;
  if (!thread || pthread_equal(thread, pthread_self()))
    return;
  lt_fork_lock_list(&fork_hook);
  waiting++;
  if (!atomic_exchange(&has_watchdog, true) && lt_thread_start("lighter-loader", watchdog, NULL))
    has_watchdog = false;
  Dl_info unused;
  dladdr(&waiting, &unused);
  got_through++;
  waiting--;
  atomic_compare_exchange_strong(&registering_thread, &thread, 0);
}
