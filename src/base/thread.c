/* Starts threads with a name, a signal mask, and the CPU affinity that the process had when Lighter
 * was loaded. */
#include "base/thread.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* The affinity is read at load, because libomp may later bind the thread that starts Lighter's
 * threads to a single core. */
static cpu_set_t allowed[8];
static unsigned allowed_count;

__attribute__((constructor)) static void read_affinity(void) {
  if (sched_getaffinity(0, sizeof allowed, allowed) == 0)
    allowed_count = (unsigned)CPU_COUNT_S(sizeof allowed, allowed);
}

unsigned lt_thread_cores(void) { return allowed_count ? allowed_count : 1; }

struct start {
  const char *name;
  void *(*function)(void *);
  void *argument;
};

static LT_THREAD_LOCAL bool is_own;

bool lt_thread_is_own(void) { return is_own; }

static void *thread_main(void *argument) {
  is_own = true;
  struct start start = *(struct start *)argument;
  free(argument);
  pthread_setname_np(pthread_self(), start.name);
  if (allowed_count)
    sched_setaffinity(0, sizeof allowed, allowed); /* on failure the inherited cores will do */
  return start.function(start.argument);
}

void lt_signals_asynchronous(sigset_t *signals) {
  static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGSYS, SIGPROF};
  sigfillset(signals);
  for (size_t i = 0; i < LT_COUNT(faults); i++)
    sigdelset(signals, faults[i]);
}

lt_status lt_thread_start_with_stack(const char *name, size_t stack_size, void *(*function)(void *),
                                     void *argument) {
  struct start *start = malloc(sizeof *start);
  if (!start)
    return &lt_no_host_memory;
  *start = (struct start){name, function, argument};

  sigset_t blocked, before;
  lt_signals_asynchronous(&blocked);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (stack_size)
    pthread_attr_setstacksize(&attributes, stack_size); /* if too small, the default stands */
  pthread_t thread;
  int failure = pthread_create(&thread, &attributes, thread_main, start);
  pthread_attr_destroy(&attributes);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (failure) {
    free(start);
    return lt_fail(LT_ERR_OUT_OF_RESOURCES, "cannot start a thread: %s", strerror(failure));
  }
  pthread_detach(thread);
  return NULL;
}

/* glibc's hook for thread_local destructors. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
__attribute__((weak)) int __cxa_thread_atexit_impl(void (*)(void *), void *, void *library);

static void call(void *function) { ((void (*)(void))function)(); }

void lt_thread_at_end(void (*function)(void)) {
  if (__cxa_thread_atexit_impl)
    __cxa_thread_atexit_impl(call, (void *)function, &allowed_count);
}
