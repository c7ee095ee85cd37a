/* Tells whether a thread is in the middle of a call of the runtime.
 *
 * A signal handler that calls `exit` never returns to the call that it interrupted. That call may
 * hold any lock of Lighter's, of a driver's or of malloc's, so the runtime's exit handlers must not
 * wait for those, and the program's handlers cannot be served. Each function concerns the calling
 * thread, and is safe in a signal handler. */
#pragma once
#include <signal.h>
#include <stdatomic.h>

#include "base/base.h"

/* Private, and here only so that the functions below are inline. The lower bits count the calls in
 * progress since the innermost kernel began. */
LT_API extern LT_THREAD_LOCAL unsigned lt_calls;
enum { LT_CALLS_COUNT = 0xffff, LT_CALLS_IN_KERNEL = 0x10000 };

/* A front end brackets each of the application's calls with these. */
static inline void lt_call_begin(void) {
  lt_calls++;
  atomic_signal_fence(memory_order_seq_cst);
}

static inline void lt_call_end(void) {
  atomic_signal_fence(memory_order_seq_cst);
  lt_calls--;
}

/* These bracket a kernel that runs on this thread. No lock is held then, so the runtime can serve
 * the exit handlers if the kernel ends the program. Pass the first one's result to the second. */
static inline unsigned lt_call_suspend(void) {
  unsigned calls = lt_calls;
  lt_calls = LT_CALLS_IN_KERNEL;
  return calls;
}

static inline void lt_call_resume(unsigned calls) { lt_calls = calls; }

static inline bool lt_call_is_in_kernel(void) { return lt_calls & LT_CALLS_IN_KERNEL; }

/* For the runtime's exit handlers: whether `exit` was called in the middle of a call. */
LT_API bool lt_exit_interrupted_call(void);

/* The slow path of lt_call_is_reentrant. */
LT_API LT_COLD bool lt_outer_call_is_interrupted(void);

/* For use after lt_call_begin: whether this call began while an earlier one was interrupted, and so
 * must not take locks. A callback from the earlier call, such as a tool's, does not count. */
static inline bool lt_call_is_reentrant(void) {
  return LT_UNLIKELY((lt_calls & LT_CALLS_COUNT) > 1) && lt_outer_call_is_interrupted();
}

#define LT_REENTRANT_CALL                                                                       \
  "devices cannot be used in a signal handler that has interrupted an offloading call, nor in " \
  "the exit handlers that it runs; set a flag in the signal handler, and exit outside it"

/* Whether a signal that has a handler is blocked, as each is while its handler runs. It can be
 * wrong both ways: a program may block such a signal itself, or use SA_NODEFER. */
bool lt_signal_handler_may_be_running(void);

/* Blocks the asynchronous signals that have handlers, around work that `exit` must not interrupt.
 * The caller restores *before with pthread_sigmask. Signals that end the process still do. */
LT_API void lt_signals_block_handled(sigset_t *before);
