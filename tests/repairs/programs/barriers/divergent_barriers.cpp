// All threads encounter the same barriers in the same order, but reach them by different paths.
// with: far_barriers.cpp
// levels: -O0 -O1 -O3
#include <omp.h>

#include "../parts/expect.h"

enum { THREADS = 96, ROUNDS = 4 };

// Each round, a thread leaves a number, and after a barrier takes its neighbour's.
struct Ring {
  int posted[THREADS], taken[THREADS], threads, sum;
};

#pragma omp begin declare target
void wait_in_other_file();
int sum_in_other_file(int *sum, int term);

static int self() { return omp_get_thread_num(); }
static void post(Ring &ring, int round) { ring.posted[self()] = round * 1000 + self(); }
static void take(Ring &ring) {
  ring.taken[self()] += ring.posted[(self() + 1) % omp_get_num_threads()];
}

static void pass_round(Ring &ring, int round) {
  post(ring, round);
#pragma omp barrier
  take(ring);
#pragma omp barrier
}

static void in_different_iterations(Ring &ring, int rounds) {
  for (int i = 0; i < 3 * rounds; i++)
    if (i % 3 == self() % 3)
      pass_round(ring, i / 3);
}

static void after_different_breaks(Ring &ring, int rounds) {
  for (int round = 0; round < rounds;)
    do
      pass_round(ring, round++);
    while (self() != 0 && round < rounds);
}

static void after_continue(Ring &ring, int rounds) {
  for (int round = 0, tries = 0; round < rounds;) {
    if (++tries % (self() % 5 + 1))
      continue;
    pass_round(ring, round++);
  }
}

static void after_goto(Ring &ring, int rounds) {
  int round = 0;
  if (self() % 2) {
    post(ring, round);
    goto wait;
  }
  do {
    post(ring, round);
  wait:;
#pragma omp barrier
    take(ring);
#pragma omp barrier
  } while (++round < rounds);
}

static void from_different_callers(Ring &ring, int rounds) {
  for (int round = 0; round < rounds; round++) {
    if (self() % 7 == 0) {
      post(ring, round);
      wait_in_other_file();
      take(ring);
    } else {
      ring.posted[self()] = round * 1000 + self();
      wait_in_other_file();
      ring.taken[self()] += ring.posted[(self() + 1) % omp_get_num_threads()];
    }
    wait_in_other_file();
  }
}

__attribute__((noinline)) static void pass_rounds(Ring &ring, int first, int end) {
  for (int round = first; round < end; round++)
    pass_round(ring, round);
}

static void in_calls_of_different_lengths(Ring &ring, int rounds) {
  int middle = self() % rounds;
  pass_rounds(ring, 0, middle);
  pass_rounds(ring, middle, rounds);
}

static void in_recursion(Ring &ring, int rounds) {
  if (rounds > 1)
    in_recursion(ring, rounds - 1);
  for (int i = 0; i < 3 * rounds; i++)
    if (i == self() % 3)
      pass_round(ring, rounds - 1);
}

// Only the calls that all threads make come to a barrier.
static void pass_if(Ring &ring, int round) {
  if (round >= 0)
    pass_round(ring, round);
}

static void beside_calls_by_pointer(Ring &ring, int rounds) {
  void (*volatile pass)(Ring &, int) = pass_if;
  for (int round = 0; round < rounds; round++) {
#pragma omp for schedule(dynamic) nowait
    for (int i = 0; i < THREADS + 9; i++)
      pass(ring, -1);
    pass(ring, round);
    if (self() % 5 == 0) {
#pragma omp critical
      pass(ring, -1);
    }
  }
}

// Constructs other than `barrier` that all threads take part in.
static void share_work(Ring &ring, int round) {
  int chosen = 0;
#pragma omp single copyprivate(chosen)
  chosen = round * 1000;
#pragma omp for schedule(dynamic, 5) nowait
  for (int i = 0; i < omp_get_num_threads(); i++)
    ring.taken[i] += chosen;
  int sum = sum_in_other_file(&ring.sum, round);
#pragma omp for ordered
  for (int i = 0; i < omp_get_num_threads(); i++) {
#pragma omp ordered
    ring.taken[i] += (ring.sum++ - sum + 1) % omp_get_num_threads() + sum - round * 45;
  }
}

static void with_worksharing(Ring &ring, int rounds) {
  for (int i = 0; i < rounds; i += 2)
    if (self() % 2) {
      share_work(ring, i);
      share_work(ring, i + 1);
    } else {
      for (int round = i; round < i + 2; round++)
        share_work(ring, round);
    }
}
#pragma omp end declare target

// With fewer threads than the team has, a region has another kind of barrier.
template <void (*play)(Ring &, int)> static int wrong_numbers(int rounds) {
  int wrong = 0;
  for (int threads = THREADS; threads > 0; threads -= 26) {
    Ring ring = {};
#pragma omp target teams num_teams(1) thread_limit(THREADS) map(ring)
#pragma omp parallel num_threads(threads)
    {
      if (self() == 0)
        ring.threads = omp_get_num_threads();
      play(ring, rounds);
    }
    wrong += ring.threads < 2;
    for (int i = 0; i < ring.threads; i++)
      wrong += ring.taken[i] != rounds * (500 * (rounds - 1) + (i + 1) % ring.threads);
  }
  return wrong;
}

int main(int argc, char **) {
  int rounds = ROUNDS * argc;
  EXPECT(wrong_numbers<in_different_iterations>(rounds), 0);
  EXPECT(wrong_numbers<after_different_breaks>(rounds), 0);
  EXPECT(wrong_numbers<after_continue>(rounds), 0);
  EXPECT(wrong_numbers<after_goto>(rounds), 0);
  EXPECT(wrong_numbers<from_different_callers>(rounds), 0);
  EXPECT(wrong_numbers<in_calls_of_different_lengths>(rounds), 0);
  EXPECT(wrong_numbers<in_recursion>(rounds), 0);
  EXPECT(wrong_numbers<beside_calls_by_pointer>(rounds), 0);
  EXPECT(wrong_numbers<with_worksharing>(rounds), 0);
  return failures;
}
