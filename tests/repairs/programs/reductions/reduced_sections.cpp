// Reductions of array sections and arrays whose length is known only at run time, and of globals.
// flags: -Wno-vla-cxx-extension
#include <cstdio>
#include <vector>

static int failures;
#define CHECK(...) \
  ((__VA_ARGS__) ? 0 : (failures++, printf("line %d: %s\n", __LINE__, #__VA_ARGS__)))

static void several(double *bins, int first, int length, int rows, int columns) {
  double count = 0;
  int table[4][3] = {}, matrix[rows][columns];
  char most[length];
  for (int i = 0; i < length; i++)
    most[i] = 0, matrix[i % rows][i % columns] = 0;
#pragma omp target teams distribute parallel for num_teams(3) thread_limit(70) \
    reduction(+ : count, bins[first : length], table[1 : 2][ : ], matrix) reduction(max : most)
  for (int i = 0; i < 2 * length; i++) {
    count++, bins[first + i % length] += i;
    table[1 + i % 2][i % 3]++, matrix[i % rows][i % columns]++;
    most[i % length] = 3;
  }
  CHECK(count == 2 * length && most[0] == 3 && most[length - 1] == 3);
  CHECK(bins[first - 1] == 0 && bins[first + length] == 0);
  CHECK(bins[first] == length && bins[first + length - 1] == 3 * length - 2);
  CHECK(table[0][2] == 0 && table[1][0] == 101 && table[2][2] == 101 && table[3][0] == 0);
  CHECK(matrix[0][0] == 101 && matrix[rows - 1][columns - 1] == 101);
}

// clang makes this a generic kernel.
template <typename T> struct Histogram {
  static void add(T *bins, int length) {
#pragma omp target teams distribute thread_limit(64) reduction(+ : bins[ : length])
    for (int i = 0; i < 50; i++) {
      bins[0]++;
#pragma omp parallel for num_threads(5) reduction(+ : bins[ : length])
      for (int j = 0; j < 2 * length; j++)
        bins[j % length]++;
    }
  }
};

static void orphaned(int *bins, int length) {
#pragma omp for reduction(+ : bins[ : length])
  for (int i = 0; i < 10 * length; i++)
    bins[i % length]++;
}

int mapped[8], *pointer = mapped, length_of_mapped = 3;
#pragma omp begin declare target
int resident[4], resident_count, *resident_address = &resident_count;
#pragma omp end declare target

static void orphaned_globals() {
#pragma omp for reduction(+ : resident, resident_count)
  for (int i = 0; i < 40; i++)
    resident[i % 4]++, resident_count++;
#pragma omp for reduction(+ : resident[1 : 2])
  for (int i = 0; i < 40; i++)
    resident[1 + i % 2]++;
#pragma omp for reduction(+ : resident[3])
  for (int i = 0; i < 40; i++)
    resident[3]++;
}

static void globals() {
#pragma omp target teams distribute parallel for reduction(+ : mapped[5 : 2])
  for (int i = 0; i < 40; i++)
    mapped[5 + i % 2]++;
#pragma omp target teams distribute reduction(+ : pointer[ : length_of_mapped])
  for (int i = 0; i < 30; i++)
    pointer[i % length_of_mapped]++;
  CHECK(mapped[0] == 10 && mapped[2] == 10 && mapped[3] == 0 && mapped[6] == 20 && mapped[7] == 0);
#pragma omp target parallel num_threads(40)
  orphaned_globals();
#pragma omp target update from(resident, resident_count)
  CHECK(resident[0] == 10 && resident[2] == 30 && resident[3] == 50 && resident_count == 40);
}

int main() {
  globals();
  std::vector<double> bins(310);
  several(bins.data(), 3, 303, 2, 3);
  short shorts[7] = {};
  Histogram<short>::add(shorts, 7);
  CHECK(shorts[0] == 150 && shorts[6] == 100);
  int counts[20] = {};
#pragma omp target parallel num_threads(40) map(counts)
  for (int length = 0; length < 20; length += 6)
    orphaned(counts, length);
  CHECK(counts[0] == 30 && counts[17] == 10 && counts[18] == 0);
  return failures != 0;
}
