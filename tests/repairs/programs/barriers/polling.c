// Threads spin on their neighbours, which on a GPU are lanes of the same warp.
// on: sm_90 gfx90a
#include <omp.h>

#include "../parts/expect.h"

enum { THREADS = 70 };

static void await_turn(const int *turn, int own) {
  for (int seen = -1; seen != own;) {
#pragma omp atomic read acquire
    seen = *turn;
  }
}

// The last thread goes first, and each passes on to the one before it.
static void take_turns(void) {
  int turn = THREADS - 1, trail = 0, expected = 0;
#pragma omp target teams num_teams(1) thread_limit(THREADS) map(turn, trail)
#pragma omp parallel
  {
    int thread = omp_get_thread_num();
    await_turn(&turn, thread);
    trail = (trail * 3 + thread) % 1009;
#pragma omp atomic write release
    turn = thread - 1;
  }
  for (int thread = THREADS - 1; thread >= 0; thread--)
    expected = (expected * 3 + thread) % 1009;
  EXPECT(trail, expected);
}

static void signal_then_meet(int sender) {
  int value = 0, is_ready = 0, sum = 0;
#pragma omp target parallel num_threads(2) map(value, is_ready, sum)
  {
    if (omp_get_thread_num() == sender) {
      value = 10;
#pragma omp flush
      is_ready = 1;
#pragma omp flush
    } else {
      while (!is_ready) { // NOLINT(bugprone-infinite-loop): the other thread sets it
#pragma omp flush
      }
#pragma omp flush
#pragma omp critical
      sum += value;
    }
#pragma omp barrier
#pragma omp single
    sum++;
  }
  EXPECT(sum, 11);
}

int main(void) {
  take_turns();
  signal_then_meet(0);
  signal_then_meet(1);
  return failures;
}
