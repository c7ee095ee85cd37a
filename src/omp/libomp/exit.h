/* What becomes of constructs that are in flight when the process exits. Any thread may call. */
#pragma once

/* Makes exit wait for the exiting thread's deferred constructs, ahead of the exit handlers that
 * have been registered so far. Left to libomp's destructor, they would find a GPU's driver gone,
 * and on the CPU could wait for ever for a lock that the destructor holds. */
void lt_omp_ending_expect(void);

/* The same for constructs that have yet to open a device, and on the main thread ahead of all
 * handlers. It does not call libomp, and only the first call counts. */
void lt_omp_ending_expect_first(void);

/* Called by each thread before its first construct. It calls libomp. */
void lt_omp_ending_note_thread(void);

/* Called with 1 as deferred work begins and -1 as it ends. */
void lt_omp_ending_count_deferred(int change);

/* For a thread that is about to stop the program. If another thread is exiting, which may be why
 * this one failed, gives that time to finish, so that the process has its status and runs all its
 * handlers. Returns if it has not, since a handler may be waiting for this thread. */
void lt_omp_ending_give_way(void);
