/* What becomes of constructs that are in flight when the process exits. Any thread may call. */
#pragma once

/* Registers an exit handler that waits for the exiting thread's deferred constructs. It runs before
 * the handlers that exist so far. Left to libomp's destructor, constructs on the CPU device would
 * wait for a lock that the destructor holds. */
void lt_omp_exit_add_handler(void);

/* The same for constructs that have yet to open a device. On the main thread the wait comes before
 * all handlers. This does not call libomp, and only the first call does anything. */
void lt_omp_exit_add_first_handler(void);

/* If this thread is exiting, waits again, for the constructs that exit handlers have deferred. */
void lt_omp_exit_finish_tasks(void);

/* Each thread calls this before its first construct. Its first call calls libomp. */
void lt_omp_exit_note_thread(void);

void lt_omp_exit_note_ompt_tool(void);

/* Called with 1 as deferred work begins, and with -1 as it ends. */
void lt_omp_exit_count_deferred(int change);

/* The same for a construct that is not deferred. It is needed only while someone observes them. */
void lt_omp_exit_count_observed(int change);
