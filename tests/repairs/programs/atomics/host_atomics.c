// `omp atomic` works on pinned and managed memory, also when that comes after the first kernel.
// levels: -O2
#include <omp.h>

#include "../parts/expect.h"

void *llvm_omp_target_alloc_host(size_t size, int device);
void *llvm_omp_target_alloc_shared(size_t size, int device);

struct totals {
  double sum;
  float single;
  int bits, most, left;
};

static void update(struct totals *totals) {
#pragma omp target teams distribute parallel for is_device_ptr(totals)
  for (int i = 0; i < 8; i++) {
#pragma omp atomic
    totals->sum += i;
#pragma omp atomic
    totals->single += 2;
#pragma omp atomic
    totals->bits |= 1 << i;
#pragma omp atomic compare
    totals->most = totals->most < i ? i : totals->most;
#pragma omp atomic
    totals->left -= i;
  }
}

static void expect_updated(const struct totals *totals) {
  EXPECT(totals->sum, 28);
  EXPECT(totals->single, 16);
  EXPECT(totals->bits, 255);
  EXPECT(totals->most, 7);
  EXPECT(totals->left, -28);
}

int main(void) {
  struct totals mapped = {0};
#pragma omp target data map(mapped) use_device_addr(mapped)
  update(&mapped);
  expect_updated(&mapped);
  struct totals *on_host[] = {llvm_omp_target_alloc_shared(sizeof mapped, 0),
                              llvm_omp_target_alloc_host(sizeof mapped, 0)};
  for (int i = 0; i < 2; i++) {
    *on_host[i] = (struct totals){0};
    update(on_host[i]);
    expect_updated(on_host[i]);
  }
  return failures;
}
