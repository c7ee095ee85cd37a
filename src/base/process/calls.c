/* Keeps each thread's count of calls in progress, and reads its signal mask. */
#include "base/process/calls.h"

#include "base/thread.h"

LT_THREAD_LOCAL unsigned lt_calls;

static LT_THREAD_LOCAL bool exit_has_interrupted;

bool lt_exit_interrupted_call(void) {
  exit_has_interrupted |= (lt_calls & LT_CALLS_COUNT) != 0;
  return exit_has_interrupted;
}

/* The program's exit handler may run before any of the runtime's has seen the interruption. */
bool lt_outer_call_is_interrupted(void) {
  return exit_has_interrupted || lt_signal_handler_may_be_running();
}

static bool has_handler(int signal) {
  struct sigaction action;
  return sigaction(signal, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
         action.sa_handler != SIG_IGN;
}

bool lt_signal_handler_may_be_running(void) {
  sigset_t blocked;
  if (lt_thread_is_own() || pthread_sigmask(SIG_BLOCK, NULL, &blocked) != 0)
    return false;
  for (int signal = 1; signal < NSIG; signal++)
    if (sigismember(&blocked, signal) == 1 && has_handler(signal))
      return true;
  return false;
}

void lt_signals_block_handled(sigset_t *before) {
  sigset_t handled;
  lt_signals_asynchronous(&handled);
  for (int signal = 1; signal <= SIGSYS; signal++)
    if (!has_handler(signal))
      sigdelset(&handled, signal);
  for (int signal = SIGRTMIN; signal <= SIGRTMAX; signal++)
    sigdelset(&handled, signal); /* other runtimes use these to stop all threads */
  pthread_sigmask(SIG_BLOCK, &handled, before);
}
