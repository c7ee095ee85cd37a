// Captured scalars keep their values, and a simd loop's private memory loses no update.
// levels: -O2
// with: callees.cpp
// flags: -Wno-pass-failed
#include <algorithm>

#include "../parts/callees.h"
#include "../parts/expect.h"

enum { COUNT = 256 };

template <class T> __attribute__((noinline)) static void captures(T low, T high, bool offload) {
  T out[2][8];
#pragma omp target teams distribute parallel for map(from : out) if (target : offload)
  for (int i = 0; i < 8; i++) {
    const T *bounds[] = {&low, &high};
    out[0][i] = std::min(static_cast<T>(i), high);
    out[1][i] = *bounds[i % 2];
  }
  EXPECT(out[0][0] + out[0][7], high);
  EXPECT(out[1][2], low);
  EXPECT(out[1][3], high);
}

struct Bins {
  int of[3];
};
#pragma omp declare reduction(+ : Bins : add_bins(omp_out.of, omp_in.of)) initializer(omp_priv = {})

static int through_scratch(int key, int value) {
  int scratch[4] = {};
  scratch[key % 4] = value;
  return scratch[key * key % 4] + scratch[3];
}

static void expect_counts(int line, const int *counts) {
  expect(line, "the counts", counts[0] * 10000 + counts[1] * 100 + counts[2], 968080);
}

__attribute__((noinline)) static void reductions(const int *keys, int n) {
  int array[3] = {}, combined[3] = {}, called[3] = {}, concurrent[3] = {}, looped[3] = {};
  int storage[5] = {}, *section = storage;
  Bins bins = {};
#pragma omp target simd reduction(+ : array) map(to : keys[ : n])
  for (int i = 0; i < n; i++)
    array[keys[i] % 3]++;
#pragma omp target simd reduction(+ : section[2 : 3]) map(to : keys[ : n]) map(section[ : 5])
  for (int i = 0; i < n; i++)
    section[2 + keys[i] % 3]++;
#pragma omp target simd reduction(+ : bins) map(to : keys[ : n]) map(bins)
  for (int i = 0; i < n; i++)
    bins.of[keys[i] % 3]++;
#pragma omp target simd reduction(+ : called) map(to : keys[ : n])
  for (int i = 0; i < n; i++)
    count_key(called, keys[i]);
#pragma omp target parallel for simd reduction(+ : combined) map(to : keys[ : n]) num_threads(2)
  for (int i = 0; i < n; i++)
    combined[keys[i] % 3]++;
#pragma omp target parallel for order(concurrent) reduction(+ : concurrent) map(to : keys[ : n]) \
    num_threads(2)
  for (int i = 0; i < n; i++)
    concurrent[keys[i] % 3]++;
#pragma omp target parallel loop reduction(+ : looped) map(to : keys[ : n]) num_threads(2)
  for (int i = 0; i < n; i++)
    looped[keys[i] % 3]++;
  expect_counts(__LINE__, array);
  expect_counts(__LINE__, section + 2);
  expect_counts(__LINE__, bins.of);
  expect_counts(__LINE__, called);
  expect_counts(__LINE__, combined);
  expect_counts(__LINE__, concurrent);
  expect_counts(__LINE__, looped);
}

__attribute__((noinline)) static void privates(const int *keys, int n) {
  int listed[COUNT], called[COUNT], scratch[2];
#pragma omp target simd private(scratch) map(to : keys[ : n]) map(from : listed) simdlen(4)
  for (int i = 0; i < n; i++) {
    scratch[keys[i] % 2] = i;
    scratch[1 - keys[i] % 2] = -i;
    listed[i] = scratch[keys[i] / 2 % 2];
  }
#pragma omp target simd map(to : keys[ : n]) map(from : called) simdlen(4)
  for (int i = 0; i < n; i++)
    called[i] = through_scratch(keys[i], i);
  for (int i = 0; i < n && !failures; i++) {
    EXPECT(listed[i], keys[i] % 2 == keys[i] / 2 % 2 ? i : -i);
    EXPECT(called[i], through_scratch(keys[i], i));
  }
}

int main(int argc, char ** /*argv*/) {
  for (bool offload : {true, false}) {
    captures<short>(2, 5, offload);
    captures<int>(2, 5, offload);
    captures<long long>(2, 5, offload);
    captures<float>(2, 5, offload);
    captures<double>(2, 5, offload);
    captures<bool>(false, true, offload);
  }
  int keys[COUNT];
  for (int i = 0; i < COUNT; i++)
    keys[i] = i / 16;
  reductions(keys, COUNT - 1 + argc);
  privates(keys, COUNT - 1 + argc);
  return failures;
}
