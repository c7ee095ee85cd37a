/* Which thread, if any, is running the process's exit handlers. Any thread may call. */
#pragma once
#include "base/base.h"

/* Called from an exit handler. */
void lt_omp_note_exiting_thread(void);

bool lt_omp_this_thread_is_exiting(void);
bool lt_omp_another_thread_is_exiting(void);

/* For a thread that is about to stop the program. If another thread is exiting, which may be why
 * this one failed, this sleeps so that the process ends with that thread's status and runs all its
 * handlers. It returns after a few seconds, since a handler may be waiting for the caller. */
void lt_omp_let_exit_finish(void);

/* `time` is on the clock of lt_clock_now. */
void lt_omp_sleep_until(uint64_t time);
