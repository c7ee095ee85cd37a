#include "omp/common/loader.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

#include "base/fork.h"
#include "base/log.h"
#include "base/sync.h"
#include "base/thread.h"

#define PATIENCE_NS UINT64_C(3000000000)
enum { LOOK_EVERY_NS = 20000000 };

/* The latest thread to register a library, until the loader has been seen free. */
static _Atomic pthread_t registrar;
static atomic_uint waiting, served;
static atomic_bool is_watched;

static void forget_threads(struct lt_fork_lock *lock) {
  (void)lock;
  waiting = 0;
  is_watched = false;
}

static struct lt_fork_lock fork_hook = {.in_child = forget_threads};

void lt_omp_loader_note_registration(void) { registrar = pthread_self(); }

/* Whether patience runs out with a thread waiting and none getting through. */
static bool stalls(void) {
  unsigned before = served;
  for (uint64_t start = lt_clock_now(), now = start; waiting && served == before;
       now = lt_clock_now()) {
    if (now - start >= PATIENCE_NS)
      return true;
    nanosleep(&(struct timespec){.tv_nsec = LOOK_EVERY_NS}, NULL);
  }
  return false;
}

static void *watch(void *unused) {
  while (!stalls()) {
    is_watched = false; /* first, so that a new waiter is either seen or starts its own watch */
    if (!waiting || atomic_exchange(&is_watched, true))
      return unused;
  }
  lt_log(LT_LOG_WARN,
         "offloading is waiting for another thread's dlopen to return\n  If a constructor there "
         "is waiting for this region, neither can go on: run one region on the constructor's own "
         "thread first.");
  is_watched = false;
  return unused;
}

void lt_omp_loader_await(void) {
  pthread_t thread = registrar;
  if (!thread || pthread_equal(thread, pthread_self()))
    return;
  lt_fork_lock_list(&fork_hook);
  waiting++;
  if (!atomic_exchange(&is_watched, true) && lt_thread_start("lighter-loader", watch, NULL))
    is_watched = false;
  Dl_info unused;
  dladdr(&waiting, &unused);
  served++;
  waiting--;
  atomic_compare_exchange_strong(&registrar, &thread, 0);
}
