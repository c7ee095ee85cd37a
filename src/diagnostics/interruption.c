/* The interrupted call never resumes. If it held the statistics lock, the lock is broken, which
 * costs at most the record that it was adding. If it was inside malloc, the heap may be locked or
 * damaged, and nothing can tell. So a timer and handlers for faults guard the writing. */
#include "diagnostics/interruption.h"

#include <signal.h>
#include <unistd.h>

#include "diagnostics/common/statistics.h"
#include "diagnostics/trace/timeline.h"

enum { TIMEOUT_SECONDS = 2 };

static int exit_status;

static void give_up(int signal) {
  (void)signal;
  static const char message[] = "lighter: warning: the reports are incomplete, because a signal "
                                "handler called exit while they were being updated\n";
  ssize_t unused = write(STDERR_FILENO, message, sizeof message - 1);
  (void)unused;
  _exit(exit_status);
}

void lt_recover_from_interruption(int status) {
  static const int signals[] = {SIGALRM, SIGSEGV, SIGBUS, SIGABRT};
  exit_status = status;
  sigset_t guarded;
  sigemptyset(&guarded);
  alarm(TIMEOUT_SECONDS);
  for (size_t i = 0; i < LT_COUNT(signals); i++) {
    sigaction(signals[i], &(struct sigaction){.sa_handler = SIG_IGN},
              NULL); /* drops a pending one */
    sigaction(signals[i], &(struct sigaction){.sa_handler = give_up}, NULL);
    sigaddset(&guarded, signals[i]);
  }
  pthread_sigmask(SIG_UNBLOCK, &guarded, NULL);

  lt_statistics_break_lock();
  lt_statistics_lock();
  lt_trace_drop_partial_event();
  lt_statistics_unlock();
}
