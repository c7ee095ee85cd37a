/* Waits for the queues when the process exits: before the program's exit handlers, which may
 * destroy what queued work uses, and again after them and its destructors.
 *
 * Queued work can wait for something that will never happen, so the wait is limited. Work that is
 * left unfinished is an error, and turns an exit status of 0 into 1. */
#include "ol/exit.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "base/process/calls.h"
#include "base/thread.h"
#include "core/device/exit.h"
#include "core/diagnostics.h"
#include "core/queue/fence.h"

enum { WAIT_SECONDS = 5 };

/* Work that outlasted the first wait gets only a moment more, in case a handler has unblocked it.
 */
#define SECOND_WAIT_NS UINT64_C(1000000000)

static bool has_timed_out;

/* Returns false if work is left that ought to have finished. A host function or a kernel that calls
 * `exit` abandons the work behind it, and so does a signal handler that interrupts a call. */
static bool finish_work(void) {
  if (lt_exit_interrupted_call() || lt_thread_is_own() || lt_call_is_in_kernel())
    return true;
  lt_call_begin();
  has_timed_out = !lt_queues_drain_at_exit(has_timed_out ? SECOND_WAIT_NS
                                                         : WAIT_SECONDS * UINT64_C(1000000000));
  lt_call_end();
  return !has_timed_out;
}

static void before_handlers(void) {
  if (!has_timed_out)
    finish_work();
}

static void before_older_handlers(int status, void *unused) {
  (void)status, (void)unused;
  before_handlers();
}

static void after_handlers(int status) {
  if (finish_work())
    return;
  fflush(NULL);
  lt_log(LT_LOG_ERROR,
         "queued work is lost: it had not finished %d seconds after the program began to exit\n"
         "  Call olSyncQueue or olShutDown first.",
         WAIT_SECONDS);
  if (lt_diagnostics_are_on())
    lt_diagnostics->stopping();
  _exit(status & 0xff ? status : EXIT_FAILURE); /* device destructors would wait for that work */
}

static void after_destructors(int status, void *unused) {
  (void)unused;
  after_handlers(status);
}

static atomic_bool has_queues;

/* An exit handler that a destructor registers runs after all destructors. */
__attribute__((destructor)) static void on_unload(void) {
  if (has_queues && on_exit(after_destructors, NULL) != 0)
    after_handlers(0);
}

lt_status lt_ol_exit_prepare(void) {
  static atomic_bool main_thread_is_prepared;
  if (!main_thread_is_prepared && gettid() == getpid()) {
    main_thread_is_prepared = true;
    lt_thread_at_end(before_handlers);
  }
  if (has_queues)
    return NULL;
  if (on_exit(before_older_handlers, NULL) != 0)
    return &lt_no_host_memory;
  lt_exit_set_step(LT_EXIT_QUEUES, after_handlers);
  has_queues = true;
  return NULL;
}
