// Threads take locks and reach a barrier in functions that have variable arguments.
// clang refuses those for NVIDIA.
// on: gfx90a
// flags: -g
#include <omp.h>
#include <stdarg.h>

#include "../parts/expect.h"

enum { THREADS = 70 };

struct odd {
  char bytes[5];
};

struct totals {
  omp_lock_t lock;
  int word;
  double sums[2];
};

#pragma omp begin declare target
// The arguments are `count` times a struct odd, a double and an int.
static double sum_of(int count, va_list list) {
  double sum = 0;
  for (int i = 0; i < count; i++) {
    sum += va_arg(list, struct odd).bytes[4];
    sum += va_arg(list, double);
    sum += va_arg(list, int);
  }
  return sum;
}

static void add_under_lock(struct totals *totals, int count, ...) {
  va_list list;
  va_start(list, count);
  omp_set_lock(&totals->lock);
  totals->sums[0] += sum_of(count, list);
  omp_unset_lock(&totals->lock);
  va_end(list);
}

static void add_under_own_lock(struct totals *totals, int count, ...) {
  va_list list;
  va_start(list, count);
  while (__atomic_exchange_n(&totals->word, 1, __ATOMIC_ACQUIRE))
    continue;
  totals->sums[1] += sum_of(count, list);
  __atomic_store_n(&totals->word, 0, __ATOMIC_RELEASE);
  va_end(list);
}

static void add_atomically(struct totals *totals, int count, ...) {
  va_list list;
  va_start(list, count);
  int sum = (int)sum_of(count, list);
#pragma omp atomic
  totals->word += sum;
  va_end(list);
}

static void (*volatile ways[])(struct totals *, int, ...) = {add_under_own_lock, add_atomically};

// Stores the sum of the `count` ints, and returns that of the opposite thread.
static int exchange_sums(int *cells, int count, ...) {
  va_list list;
  va_start(list, count);
  for (int i = 0; i < count; i++)
    cells[omp_get_thread_num()] += va_arg(list, int);
  va_end(list);
#pragma omp barrier
  return cells[THREADS - 1 - omp_get_thread_num()];
}
#pragma omp end declare target

int main(void) {
  struct totals totals[2] = {0};
  int cells[THREADS] = {0}, opposite[THREADS];
#pragma omp target map(totals, cells) map(from : opposite)
  {
    omp_init_lock(&totals[0].lock);
#pragma omp parallel num_threads(THREADS)
    {
      int self = omp_get_thread_num();
      struct odd odd = {{9, 9, 9, 9, 1}};
      if (self % 2)
        add_under_lock(totals, 2, odd, 0.5, self, odd, 0.5, 0);
      else
        add_under_lock(totals, 1, odd, 2.0, self);
      ways[self % 2](&totals[self % 2], 1, odd, 2.0, 4);
    }
#pragma omp parallel num_threads(THREADS)
    {
      int self = omp_get_thread_num();
      opposite[self] = self % 2 ? exchange_sums(cells, 1, self) : exchange_sums(cells, 2, self, 0);
    }
  }
  EXPECT(totals[0].sums[0], 3 * THREADS + THREADS * (THREADS - 1) / 2.0);
  EXPECT(totals[0].sums[1], 7 * THREADS / 2.0);
  EXPECT(totals[1].word, 7 * THREADS / 2.0);
  for (int self = 0; self < THREADS; self++)
    EXPECT(opposite[self], THREADS - 1 - self);
  return failures;
}
