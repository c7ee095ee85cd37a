/* Counts the users of the session (olInit less olShutDown) and the calls in progress, so that the
 * last olShutDown can wait for those calls without any call taking a lock. */
#include "ol/session.h"

#include <stdalign.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/fork.h"
#include "base/process/calls.h"
#include "base/process/loader.h"
#include "base/settings.h"
#include "core/device/warmup.h"
#include "core/diagnostics.h"

_Atomic uint64_t lt_ol_session_number = 1;

static _Atomic uint64_t users;

/* Guards changes of `users`. It is held while queued work finishes, so fork must not wait for it,
 * and it is no lt_fork_lock. */
static struct lt_lock users_lock;

/* The calls in progress. Threads take the counters in rotation, so that few share a cache line. */
static struct counter {
  alignas(64) atomic_uint calls;
} counters[64];

static LT_THREAD_LOCAL struct {
  struct counter *counter;
  unsigned calls; /* more than one if a CPU program's code calls the API */
} own;

static unsigned own_calls_in(const struct counter *counter) {
  return counter == own.counter ? own.calls : 0;
}

static void forget_other_threads(struct lt_fork_lock *unused) {
  (void)unused;
  users_lock.state = LT_LOCK_FREE;
  for (size_t i = 0; i < LT_COUNT(counters); i++)
    counters[i].calls = own_calls_in(&counters[i]);
  if (!users) /* another thread may have been half-way through ending the session */
    lt_ol_session_number++;
}

__attribute__((constructor)) static void register_fork_handler(void) {
  static struct lt_fork_lock hook = {.in_child = forget_other_threads};
  lt_fork_lock_list(&hook);
}

/* The caller has called lt_call_begin. */
static lt_status check_caller(const char *function) {
  static const struct lt_error reentrant = {.code = LT_ERR_UNINITIALIZED,
                                            .text = LT_REENTRANT_CALL};
  if (lt_call_is_reentrant())
    return &reentrant;
  if (LT_LIKELY(!lt_queue_in_host_function()))
    return NULL;
  return lt_fail(LT_ERR_UNSUPPORTED, "%s: a host function must not call the Offload API", function);
}

static lt_status no_session(const char *function) {
  return lt_fail(LT_ERR_UNINITIALIZED, "%s: called before olInit or after the last olShutDown",
                 function);
}

static void count_call(void) {
  own.calls++;
  atomic_fetch_add(&own.counter->calls, 1);
}

void lt_ol_reenter(void) {
  lt_call_begin();
  count_call();
}

void lt_ol_leave(void) {
  atomic_fetch_sub_explicit(&own.counter->calls, 1, memory_order_release);
  own.calls--;
  lt_call_end();
}

LT_COLD static void notify_diagnostics(const char *function, const ol_code_location_t *where) {
  struct lt_call call = {.routine = function};
  if (where)
    call = (struct lt_call){function, where->SourceFile, where->FunctionName, where->LineNumber};
  lt_diagnostics->entering(&call);
}

lt_status lt_ol_enter(const char *function, const ol_code_location_t *where) {
  static atomic_uint threads;
  lt_call_begin();
  lt_status error = check_caller(function);
  if (LT_UNLIKELY(error)) {
    lt_call_end();
    return error;
  }
  if (lt_diagnostics_are_on())
    notify_diagnostics(function, where);
  if (LT_UNLIKELY(!own.counter))
    own.counter = &counters[atomic_fetch_add(&threads, 1) % LT_COUNT(counters)];
  /* The call is counted before `users` is read. So either this thread sees no user, or the last
   * olShutDown sees this call. */
  count_call();
  if (LT_LIKELY(atomic_load(&users)))
    return NULL;
  lt_ol_leave();
  return no_session(function);
}

/* Polls, so that leaving a call never has to wake anyone. */
static void await_other_calls(void) {
  for (size_t i = 0; i < LT_COUNT(counters); i++)
    while (atomic_load(&counters[i].calls) != own_calls_in(&counters[i]))
      nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
}

/* The call that is stuck is inside the dynamic loader, and so cannot return an error. */
static void stop(const char *why) {
  fflush(NULL);
  lt_log(LT_LOG_ERROR, "%s", why);
  _exit(EXIT_FAILURE);
}

lt_status lt_ol_session_retain(void) {
  LT_TRY(check_caller("olInit"));
  lt_log_default_to_stderr();
  lt_loader_on_deadlock(stop);
  lt_diagnostics_start();
  lt_lock_acquire(&users_lock);
  users++;
  lt_lock_release(&users_lock);
  if (lt_settings_want_warmup())
    lt_warm_up(NULL, 0);
  return NULL;
}

lt_status lt_ol_session_release(void (*finish)(uint64_t), uint64_t *ended) {
  LT_TRY(check_caller("olShutDown"));
  if (lt_diagnostics_are_on())
    notify_diagnostics("olShutDown", NULL);
  *ended = 0;
  lt_lock_acquire(&users_lock);
  bool had_user = users > 0;
  if (had_user && --users == 0) {
    await_other_calls();
    *ended = lt_ol_session_number++;
    finish(*ended);
  }
  lt_lock_release(&users_lock);
  return had_user ? NULL : no_session("olShutDown");
}
