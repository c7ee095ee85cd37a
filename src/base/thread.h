/* Starts the runtime's own threads. Any thread may call. */
#pragma once
#include <signal.h>

#include "base/error.h"

/* Returns how many cores the process was allowed when Lighter was loaded. */
unsigned lt_thread_cores(void);

/* Starts a detached thread that may run on all those cores. The thread blocks every signal except
 * SIGPROF and those that its own faults raise. `name` is a constant of at most 15 characters, and a
 * `stack_size` of 0 means the default. After a failure `function` is never called, and `argument`
 * is still the caller's. */
lt_status lt_thread_start_with_stack(const char *name, size_t stack_size, void *(*function)(void *),
                                     void *argument);

static inline lt_status lt_thread_start(const char *name, void *(*function)(void *),
                                        void *argument) {
  return lt_thread_start_with_stack(name, 0, function, argument);
}

/* Whether the caller is one of the threads that these functions have started. */
LT_API bool lt_thread_is_own(void);

/* Fills the set with the signals that such a thread blocks. */
void lt_signals_asynchronous(sigset_t *signals);

/* Calls `function` when this thread ends. If the thread calls exit, the function runs before every
 * exit handler. Takes the loader's lock. Does nothing if libc has no hook for it. */
LT_API void lt_thread_at_end(void (*function)(void));
