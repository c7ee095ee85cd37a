// Threads take locks in the code that a reduction and `copyprivate` run for them.
// on: sm_90 gfx90a
#include <omp.h>

#include "../parts/expect.h"

enum { TEAMS = 3, THREADS = 70 };

#pragma omp begin declare target
static omp_lock_t lock;
static int word, assignments;

static int add(int one, int other) {
  omp_set_lock(&lock);
  one += other;
  omp_unset_lock(&lock);
  return one;
}

struct Counted {
  int value = 0;

  Counted &operator=(const Counted &other) {
    while (__atomic_exchange_n(&word, 1, __ATOMIC_ACQUIRE))
      continue;
    assignments++;
    value = other.value;
    __atomic_store_n(&word, 0, __ATOMIC_RELEASE);
    return *this;
  }
};
#pragma omp end declare target

#pragma omp declare reduction(locked:int : omp_out = add(omp_out, omp_in))

int main() {
  int sum = 0, copied = 0, counted = 0;
#pragma omp target
  omp_init_lock(&lock);
#pragma omp target teams distribute parallel for num_teams(TEAMS) thread_limit(THREADS) \
    reduction(locked : sum)
  for (int i = 0; i < TEAMS * THREADS; i++)
    sum += 2;
  EXPECT(sum, 2 * TEAMS * THREADS);

#pragma omp target map(copied, counted)
  {
#pragma omp parallel num_threads(THREADS) reduction(+ : copied)
    {
      Counted own;
#pragma omp single copyprivate(own)
      own.value = 3;
      copied = own.value;
    }
    counted = assignments;
  }
  EXPECT(copied, 3 * THREADS);
  EXPECT(counted >= THREADS - 1, true);
  return failures;
}
