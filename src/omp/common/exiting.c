/* Remembers the exiting thread, so that others that fail meanwhile do not cut its work short. */
#include "omp/common/exiting.h"

#include <pthread.h>
#include <unistd.h>

#include "base/sync.h"

#define LONGEST_WAIT_NS UINT64_C(3000000000)

static _Atomic pthread_t exiting_thread;

void lt_omp_note_exiting_thread(void) { exiting_thread = pthread_self(); }

bool lt_omp_this_thread_is_exiting(void) { return exiting_thread == pthread_self(); }

bool lt_omp_another_thread_is_exiting(void) {
  pthread_t thread = exiting_thread;
  return thread && !pthread_equal(thread, pthread_self());
}

void lt_omp_sleep_until(uint64_t time) {
  for (uint64_t now; (now = lt_clock_now()) < time;)
    usleep((useconds_t)lt_min((time - now) / 1000 + 1, 20000));
}

void lt_omp_let_exit_finish(void) {
  static _Atomic uint64_t deadline; /* one for all threads, so that their waits do not add up */
  if (!lt_omp_another_thread_is_exiting())
    return;
  atomic_compare_exchange_strong(&deadline, &(uint64_t){0}, lt_clock_now() + LONGEST_WAIT_NS);
  lt_omp_sleep_until(deadline);
}
