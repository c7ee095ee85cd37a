// Threads of one warp wait for each other with atomics of their own.
// on: sm_90 gfx90a
// with: lock_callees.c
#include "../parts/expect.h"
#include "../parts/lock_callees.h"

enum { THREADS = 70 };

#define EVERY_THREAD _Pragma("omp target parallel num_threads(THREADS) map(count, words)")

static void exchange(void) {
  int count = 0, words[1] = {0};
  EVERY_THREAD {
    while (!try_elsewhere(words))
      continue;
    add_slowly(&count);
    __atomic_store_n(words, 0, __ATOMIC_RELEASE);
  }
  EXPECT(count, THREADS);
}

static void compare_and_swap(void) {
  int count = 0, words[1] = {0};
  EVERY_THREAD {
    for (int seen = 1; seen;) {
#pragma omp atomic compare capture acquire
      {
        seen = words[0];
        if (words[0] == 0) {
          words[0] = 1;
        }
      }
    }
    add_slowly(&count);
#pragma omp atomic write release
    words[0] = 0;
  }
  EXPECT(count, THREADS);
}

// The swap expects what it has just read, as in a loop that waits for nothing.
static void semaphore(void) {
  int count = 0, words[1] = {1};
  EVERY_THREAD {
    int seen;
    do
      seen = __atomic_load_n(words, __ATOMIC_RELAXED);
    while (!seen || !__atomic_compare_exchange_n(words, &seen, seen - 1, 0, __ATOMIC_ACQUIRE,
                                                 __ATOMIC_RELAXED));
    add_slowly(&count);
    __atomic_fetch_add(words, 1, __ATOMIC_RELEASE);
  }
  EXPECT(count, THREADS);
}

static void tickets(void) {
  int count = 0, words[3] = {0};
  EVERY_THREAD {
    int ticket = __atomic_fetch_add(&words[0], 1, __ATOMIC_RELAXED);
    while (__atomic_load_n(&words[1], __ATOMIC_ACQUIRE) != ticket)
      __atomic_fetch_add(&words[2], 1, __ATOMIC_RELAXED);
    add_slowly(&count);
    __atomic_store_n(&words[1], ticket + 1, __ATOMIC_RELEASE);
  }
  EXPECT(count, THREADS);
}

// The loop's condition learns of the poll only through memory.
static void poll_amid_other_work(void) {
  int count = THREADS - 1, words[2 * THREADS] = {0};
  EVERY_THREAD {
    int self = omp_get_thread_num(), turn;
    while (!words[self]) {
      add_slowly(&words[THREADS + self]);
#pragma omp atomic read acquire
      turn = count;
      if (turn == self)
        add_slowly(&words[self]);
    }
#pragma omp atomic write release
    count = self - 1;
  }
  EXPECT(count, -1);
}

static void poll_a_volatile(void) {
  int count = 3, words[1] = {0};
#pragma omp target parallel num_threads(4) map(count, words)
  {
    while (*(volatile int *)&count != omp_get_thread_num())
      continue;
#pragma omp flush
    words[0] = words[0] * 10 + count;
#pragma omp flush
    *(volatile int *)&count = omp_get_thread_num() - 1;
  }
  EXPECT(words[0], 3210);
}

static void poll_in_critical(void) {
  int count = 3, words[1] = {0};
#pragma omp target parallel num_threads(4) thread_limit(4) map(count, words)
  {
    for (int turn = -1; turn != omp_get_thread_num();) {
#pragma omp critical
      turn = count;
    }
#pragma omp critical
    words[0] = words[0] * 10 + count--;
  }
  EXPECT(words[0], 3210);
}

int main(void) {
  exchange();
  compare_and_swap();
  semaphore();
  tickets();
  poll_amid_other_work();
  poll_a_volatile();
  poll_in_critical();
  return failures;
}
