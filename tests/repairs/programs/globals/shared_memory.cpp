// Under unified_shared_memory, kernels reach any global variable, and `close` loses nothing.
// on: cpu
#include <omp.h>

#include "../parts/expect.h"

#pragma omp requires unified_shared_memory

struct Tally {
  static int calls;
  int *data;
};
int Tally::calls;
static int squares[4];

static void note(int i) {
  Tally::calls++;
  squares[i] = i * i;
  squares[0] += i ? 1 : Tally::calls;
}

int main() {
  int data[4] = {};
  Tally tally = {data};
#pragma omp target data map(close, tofrom : tally.data[ : 4])
#pragma omp target
  for (int i = 1; i < 4; i++) {
    note(i);
    tally.data[i] = i;
  }
  EXPECT(Tally::calls, 3);
  EXPECT(squares[0] + squares[3], 12);
  EXPECT(data[3], 3);

  int *local = data;
#pragma omp target data map(close, tofrom : local[ : 4])
  EXPECT(omp_get_mapped_ptr(data, omp_get_default_device()) != data, true);
  return failures;
}
