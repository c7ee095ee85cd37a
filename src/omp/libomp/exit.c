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
#include "base/process/calls.h"
#include "base/thread.h"
#include "omp/common/exiting.h"
#include "omp/libomp/helpers.h"
#include "omp/libomp/libomp.h"

#define GRACE_NS UINT64_C(5000000)
#define LONGEST_WAIT_IN_HANDLER_NS UINT64_C(500000000)

static atomic_bool has_ompt_tool;
static _Atomic uint64_t deferred_ended;

/* While there is an OMPT tool: the constructs that are running and not deferred, and when the
 * latest ended. */
static atomic_int constructs_observed;
static _Atomic uint64_t construct_ended;

/* How many threads that the program started itself have offloaded and are still alive. */
static atomic_int own_threads;
static LT_THREAD_LOCAL bool is_noted, is_counted;
static pthread_key_t thread_end;

static void forget_threads(struct lt_fork_lock *lock) {
  (void)lock;
  own_threads = is_counted;
  constructs_observed = 0;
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
  if (is_noted)
    return;
  is_noted = true;
  if (lt_once(&has_key, create_thread_key, NULL) || lt_libomp_is_worker() ||
      pthread_setspecific(thread_end, &own_threads))
    return;
  is_counted = true;
  own_threads++;
  if (lt_omp_another_thread_is_exiting())
    protect_other_threads();
}

/* A thread that only creates `nowait` constructs never calls Lighter, since libomp's helpers run
 * them. So the program's calls that create them are made to pass through here. */
#define CREATE_TASK "__kmpc_omp_target_task_alloc"
typedef void *create_task_fn(const void *where, int thread, int flags, size_t size,
                             size_t shared_size, void *entry, int64_t device);
static create_task_fn *_Atomic create_task;

static void *note_and_create_task(const void *where, int thread, int flags, size_t size,
                                  size_t shared_size, void *entry, int64_t device) {
  lt_omp_exit_note_thread();
  return atomic_load(&create_task)(where, thread, flags, size, shared_size, entry, device);
}

static void redirect_task_creation(const struct lt_object *object, void *unused) {
  (void)unused;
  if (lt_object_dependency(object, "libomptarget."))
    lt_object_redirect_calls(object, CREATE_TASK, (void (*)(void))note_and_create_task);
}

static lt_status watch_task_creation(void *unused) {
  create_task = (create_task_fn *)lt_libomp_find(CREATE_TASK);
  if (create_task)
    lt_object_visit_named("", redirect_task_creation, unused);
  return NULL;
}

/* Another thread is certain to use libomp, and would crash after its destructor. */
static void protect_active_thread(void) {
  if (lt_libomp_leave_running() && has_ompt_tool && constructs_observed > 0)
    lt_log(LT_LOG_WARN,
           "the OMPT tool is not finalised, because other threads are still offloading");
}

void lt_omp_exit_count_observed(int change) {
  if (!has_ompt_tool)
    return;
  if (change < 0)
    construct_ended = lt_clock_now();
  constructs_observed += change;
  if (change > 0 && lt_omp_another_thread_is_exiting())
    protect_active_thread();
}

void lt_omp_exit_count_deferred(int change) {
  static struct lt_once watches_creation;
  lt_once(&watches_creation, watch_task_creation, NULL);
  if (change < 0)
    deferred_ended = lt_clock_now();
  lt_libomp_helpers_count(change);
  if (change > 0 && lt_omp_another_thread_is_exiting())
    protect_other_threads();
}

/* A handler that was registered from a destructor runs after libomp's, and would start it again. */
static bool destructors_have_run;
__attribute__((destructor)) static void note_destructors(void) { destructors_have_run = true; }

/* Waits until libomp's helpers have been idle for a moment, without calling libomp. */
static void await_helpers(void) {
  uint64_t now = lt_clock_now(), deadline = now + LONGEST_WAIT_IN_HANDLER_NS;
  for (; now < deadline && (lt_libomp_helpers_busy() > 0 || now < deferred_ended + GRACE_NS);
       now = lt_clock_now())
    lt_omp_sleep_until(now + GRACE_NS);
}

/* Returns false if some may be left. A signal may have interrupted libomp while it was creating a
 * task, and a kernel may be in libomp too, so in those cases libomp is not called. */
static bool finish_own_tasks(void) {
  if (lt_call_is_in_kernel())
    return false;
  if (destructors_have_run)
    return true;
  if (!deferred_ended || !lt_signal_handler_may_be_running())
    return lt_libomp_finish_tasks();
  await_helpers();
  return false;
}

static void before_handlers(void) {
  if (!lt_exit_interrupted_call())
    finish_own_tasks();
}

static void on_exit_begin(void) {
  bool may_have_tasks = lt_exit_interrupted_call() || !finish_own_tasks();
  lt_omp_note_exiting_thread();
  if (lt_libomp_helpers_busy() > 0 || lt_libomp_helpers_stayed_with_parent() ||
      lt_exit_interrupted_call()) {
    lt_libomp_leave_running();
    return;
  }
  if (constructs_observed > 0)
    protect_active_thread();
  bool has_others = may_have_tasks || own_threads > is_counted;
  if (has_others)
    protect_other_threads();
  /* Leave time for another thread's next construct, which protects that thread. One that has
   * created only the process's first `nowait` constructs is not in own_threads. */
  if (!has_others || has_ompt_tool)
    lt_omp_sleep_until(lt_max(deferred_ended, has_others ? construct_ended : 0) + GRACE_NS);
}

void lt_omp_exit_finish_tasks(void) {
  if (lt_omp_this_thread_is_exiting() && !finish_own_tasks())
    protect_other_threads();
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
    lt_thread_at_end(before_handlers);
}
