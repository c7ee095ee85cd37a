/* libomp's destructor waits for its helper threads, and then takes apart what every thread uses. If
 * a helper is the one that exits, or another thread goes on offloading, the process would hang or
 * abort there, so libomp is left running. That is only done on evidence, because the same
 * destructor ends libomp's workers, and with them runs the program's thread-local destructors. */
#include "omp/libomp/exit.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/fork.h"
#include "base/log.h"
#include "base/once.h"
#include "base/thread.h"
#include "omp/libomp/libomp.h"
#include "omp/tools/events.h"

#define PATIENCE_NS UINT64_C(3000000000)
#define LULL_NS UINT64_C(5000000)

static _Atomic pthread_t exiting_thread;
static atomic_int deferred_running;
static _Atomic uint64_t deferred_ended;

/* The program's own threads, as against libomp's, that have offloaded and are alive. */
static atomic_int own_threads;
static LT_THREAD_LOCAL bool is_counted;
static pthread_key_t thread_end;

static void forget_threads(struct lt_fork_lock *lock) {
  (void)lock;
  own_threads = is_counted;
  deferred_running = 0;
}

static struct lt_fork_lock fork_hook = {.in_child = forget_threads};

static bool another_is_exiting(void) {
  pthread_t thread = exiting_thread;
  return thread && !pthread_equal(thread, pthread_self());
}

/* That destructor also finalises a tool, whose results are not given up for a mere chance. */
static void protect_other_threads(void) {
  if (!(lt_omp_watchers & OMP_WATCHED_BY_TOOL))
    lt_libomp_leave_running();
}

static void uncount(void *unused) {
  (void)unused;
  is_counted = false;
  own_threads--;
}

/* Not lt_thread_at_end, which takes the loader's lock. */
static lt_status watch_threads(void *unused) {
  (void)unused;
  lt_fork_lock_list(&fork_hook);
  return pthread_key_create(&thread_end, uncount) ? &lt_no_host_memory : NULL;
}

void lt_omp_ending_note_thread(void) {
  static struct lt_once watching;
  if (lt_once(&watching, watch_threads, NULL) || lt_libomp_is_worker() ||
      pthread_setspecific(thread_end, &own_threads))
    return;
  is_counted = true;
  own_threads++;
  if (another_is_exiting())
    protect_other_threads();
}

void lt_omp_ending_count_deferred(int change) {
  if (change < 0)
    deferred_ended = lt_clock_now();
  deferred_running += change;
  if (change > 0 && another_is_exiting())
    protect_other_threads();
}

/* A handler that was registered from a destructor runs after libomp's, and would start it again. */
static bool destructors_have_run;
__attribute__((destructor)) static void note_destructors(void) { destructors_have_run = true; }

static void finish_own_tasks(void) { lt_libomp_finish_tasks(); }

static void sleep_until(uint64_t time) {
  for (uint64_t now; (now = lt_clock_now()) < time;)
    usleep((useconds_t)lt_min((time - now) / 1000 + 1, 20000));
}

static void begin_ending(void) {
  bool may_have_tasks = !destructors_have_run && !lt_libomp_finish_tasks();
  exiting_thread = pthread_self();
  if (deferred_running > 0)
    lt_libomp_leave_running();
  else if (may_have_tasks || own_threads > is_counted)
    protect_other_threads();
  else if (deferred_ended) /* a thread that only defers constructs shows by its next one */
    sleep_until(deferred_ended + LULL_NS);
}

void lt_omp_ending_expect(void) {
  if (atexit(begin_ending) != 0)
    lt_log(LT_LOG_INFO, "deferred constructs that are still running at exit may fail");
}

void lt_omp_ending_expect_first(void) {
  static atomic_bool is_expected;
  if (atomic_exchange(&is_expected, true))
    return;
  lt_omp_ending_expect();
  if (gettid() == getpid())
    lt_thread_at_end(finish_own_tasks);
}

void lt_omp_ending_give_way(void) {
  static _Atomic uint64_t deadline; /* one for all, so that the waits do not add up */
  if (!another_is_exiting())
    return;
  atomic_compare_exchange_strong(&deadline, &(uint64_t){0}, lt_clock_now() + PATIENCE_NS);
  sleep_until(deadline);
}
