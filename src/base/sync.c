/* Implements locks and signals over Linux's futexes, with a short spin before each sleep. */
#include "base/sync.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/thread.h"

enum {
  FIRST_PAUSES = 64,
  MAX_PAUSES = 512,
  SIGNAL_SPIN_NS = 50000, /* about what a sleep and a wake-up cost in a virtual machine */
  BUSY_SPIN_NS = 25000,   /* covers a launch and wait on a GPU */
};

static void cpu_relax(void) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

static void futex(atomic_uint *word, int operation, unsigned value) {
  syscall(SYS_futex, word, operation, value, NULL, NULL, 0);
}

void lt_futex_wait(atomic_uint *word, unsigned seen) { futex(word, FUTEX_WAIT_PRIVATE, seen); }
void lt_futex_wake_all(atomic_uint *word) { futex(word, FUTEX_WAKE_PRIVATE, INT_MAX); }
void lt_lock_wake_one(struct lt_lock *lock) { futex(&lock->state, FUTEX_WAKE_PRIVATE, 1); }

/* Spins with exponential back-off, and then sleeps. Each test of the lock takes its cache line from
 * the holder, which costs more than most critical sections do. Backing off lets the holder get
 * through several of them undisturbed. */
void lt_lock_acquire_contended(struct lt_lock *lock) {
  for (int pauses = FIRST_PAUSES; pauses <= MAX_PAUSES && lt_thread_cores() > 1; pauses *= 2) {
    for (int i = 0; i < pauses; i++)
      cpu_relax();
    if (atomic_load_explicit(&lock->state, memory_order_relaxed) == LT_LOCK_FREE &&
        lt_lock_try(lock))
      return;
  }
  while (atomic_exchange(&lock->state, LT_LOCK_CONTENDED) != LT_LOCK_FREE)
    lt_futex_wait(&lock->state, LT_LOCK_CONTENDED);
}

void lt_signal_wait(struct lt_signal *signal, unsigned seen) {
  struct lt_spin spin = {0};
  do {
    if (lt_signal_read(signal) != seen)
      return;
  } while (lt_spin(&spin, SIGNAL_SPIN_NS));
  lt_signal_sleep(signal, seen);
}

void lt_signal_sleep(struct lt_signal *signal, unsigned seen) {
  atomic_fetch_add(&signal->sleepers, 1);
  lt_futex_wait(&signal->changes, seen);
  atomic_fetch_sub(&signal->sleepers, 1);
}

uint64_t lt_clock_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

bool lt_spin(struct lt_spin *spin, uint64_t budget_ns) {
  uint64_t now = lt_clock_now();
  if (!spin->start)
    spin->start = now;
  uint64_t spent = now - spin->start;
  if (spent >= budget_ns)
    return false;
  if (spent < BUSY_SPIN_NS && lt_thread_cores() > 1)
    cpu_relax();
  else
    sched_yield();
  return true;
}
