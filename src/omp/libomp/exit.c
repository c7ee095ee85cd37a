/* Keeps the process from hanging or aborting when it exits with constructs in flight.
 *
 * libomp's destructor waits for its helper threads, and then frees what every thread uses. That
 * fails if a helper is the thread that exits, or if another thread goes on offloading, so in those
 * cases the destructor is disabled. It is not disabled always, because it also ends libomp's
 * workers, and with them runs the program's thread-local destructors. */
#include "omp/libomp/exit.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/fork.h"
#include "base/log.h"
#include "base/once.h"
#include "base/thread.h"
#include "omp/common/exiting.h"
#include "omp/libomp/libomp.h"

#define GRACE_NS UINT64_C(5000000)

static atomic_bool has_ompt_tool;
static atomic_int deferred_running;
static _Atomic uint64_t deferred_ended;

/* How many threads that the program started itself have offloaded and are still alive. */
static atomic_int own_threads;
static LT_THREAD_LOCAL bool is_counted;
static pthread_key_t thread_end;

static void forget_threads(struct lt_fork_lock *lock) {
  (void)lock;
  own_threads = is_counted;
  deferred_running = 0;
}

static struct lt_fork_lock fork_hook = {.in_child = forget_threads};

void lt_omp_exit_note_ompt_tool(void) { has_ompt_tool = true; }

/* For when other threads only might use libomp again. Its destructor also finalises an OMPT tool,
 * whose results are not given up for a mere possibility. */
static void protect_other_threads(void) {
  if (!has_ompt_tool)
    lt_libomp_leave_running();
}

static void uncount(void *unused) {
  (void)unused;
  is_counted = false;
  own_threads--;
}

/* A pthread key notices a thread's end. lt_thread_at_end would take the dynamic loader's lock. */
static lt_status create_thread_key(void *unused) {
  (void)unused;
  lt_fork_lock_list(&fork_hook);
  return pthread_key_create(&thread_end, uncount) ? &lt_no_host_memory : NULL;
}

void lt_omp_exit_note_thread(void) {
  static struct lt_once has_key;
  if (lt_once(&has_key, create_thread_key, NULL) || lt_libomp_is_worker() ||
      pthread_setspecific(thread_end, &own_threads))
    return;
  is_counted = true;
  own_threads++;
  if (lt_omp_another_thread_is_exiting())
    protect_other_threads();
}

void lt_omp_exit_count_deferred(int change) {
  if (change < 0)
    deferred_ended = lt_clock_now();
  deferred_running += change;
  if (change > 0 && lt_omp_another_thread_is_exiting())
    protect_other_threads();
}

/* A handler that was registered from a destructor runs after libomp's, and would start it again. */
static bool destructors_have_run;
__attribute__((destructor)) static void note_destructors(void) { destructors_have_run = true; }

static void finish_own_tasks(void) { lt_libomp_finish_tasks(); }

static void on_exit_begin(void) {
  bool may_have_tasks = !destructors_have_run && !lt_libomp_finish_tasks();
  lt_omp_note_exiting_thread();
  if (deferred_running > 0)
    lt_libomp_leave_running();
  else if (may_have_tasks || own_threads > is_counted)
    protect_other_threads();
  /* A thread that only creates `nowait` constructs is not in own_threads, since libomp's helpers
   * run them. If one has just ended, leave time for that thread's next, which protects it. */
  else if (deferred_ended)
    lt_omp_sleep_until(deferred_ended + GRACE_NS);
}

void lt_omp_exit_add_handler(void) {
  if (atexit(on_exit_begin) != 0)
    lt_log(LT_LOG_INFO, "deferred constructs that are still running at exit may fail");
}

void lt_omp_exit_add_first_handler(void) {
  static atomic_bool is_expected;
  if (atomic_exchange(&is_expected, true))
    return;
  lt_omp_exit_add_handler();
  if (gettid() == getpid())
    lt_thread_at_end(finish_own_tasks);
}
