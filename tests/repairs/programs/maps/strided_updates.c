// Each strided update moves exactly the elements that it names.
// on: cpu
#include <string.h>

#include "../parts/expect.h"

enum { ALL = 5 * 6 * 7 };

static struct {
  int before, line[ALL], grid[ALL / 7][7];
} s;
static int m[ALL / 7][7], c[5][6][7];
static char bytes[4][3];

// Takes the lower bound, length and step of three dimensions, as they are in an array like `c`.
static void expect_moved(int line, int *got, const int (*dims)[3]) {
  int want[ALL] = {0};
  for (int i = 0; i < dims[0][1]; i++)
    for (int j = 0; j < dims[1][1]; j++)
      for (int k = 0; k < dims[2][1]; k++)
        want[(dims[0][0] + i * dims[0][2]) * 42 + (dims[1][0] + j * dims[1][2]) * 7 + dims[2][0] +
             k * dims[2][2]] = 1;
  expect(line, "the difference", memcmp(got, want, sizeof want) != 0, 0);
  memset(got, 0, sizeof want);
}
#define MOVED(array, ...) expect_moved(__LINE__, (int *)(array), (const int[][3]){__VA_ARGS__})
#define ONE {0, 1, 1}

static void variable_rows(int columns, int v[][columns], int first) {
#pragma omp target update from(v[first : 3 : 2][1 : 2 : 3])
  MOVED(v, ONE, {first, 3, 2}, {1, 2, 3});
}

int main(int argc, char **argv) {
  (void)argv;
  // NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores): it does not see the directives read them
  int one = argc, two = argc + 1, *p = m[0];
#pragma omp target enter data map(alloc : m, c, s, bytes)
#pragma omp target
  for (int i = 0; i < ALL; i++) {
    m[i / 7][i % 7] = c[i / 42][i / 7 % 6][i % 7] = s.line[i] = s.grid[i / 7][i % 7] = 1;
    bytes[i % 4][i % 3] = 1;
    s.before = 1;
  }
#pragma omp target update from(m[1 : 3 : 2][0 : 7])
  MOVED(m, ONE, {1, 3, 2}, {0, 7, 1});
#pragma omp target update from(m[2][1 : 3 : 2])
  MOVED(m, ONE, {2, 1, 1}, {1, 3, 2});
#pragma omp target update from(m[two][one:two : 3])
  MOVED(m, ONE, {2, 1, 1}, {1, 2, 3});
#pragma omp target update from(m[two:two : 3])
  MOVED(m, ONE, {2, 2, 3}, {0, 7, 1});
#pragma omp target update from(m[1 : 3 : two][1 : 2])
  MOVED(m, ONE, {1, 3, 2}, {1, 2, 1});
#pragma omp target update from(m[1 : 6][two])
  MOVED(m, ONE, {1, 6, 1}, {2, 1, 1});
#pragma omp target update from(m[1 : two][0 : two + 5])
  MOVED(m, ONE, {1, 2, 1}, {0, 7, 1});
#pragma omp target update from(p[one:two : 4]) nowait
#pragma omp taskwait
  MOVED(m, ONE, ONE, {1, 2, 4});
#pragma omp target update from(c[1 : 2 : 2][two][1 : 2 : 3]) depend(out : c)
  MOVED(c, {1, 2, 2}, {2, 1, 1}, {1, 2, 3});
#pragma omp target update from(c[3][1 : 2 : 3][2 : 4])
  MOVED(c, {3, 1, 1}, {1, 2, 3}, {2, 4, 1});
#pragma omp target update from(s.line[1 : 3 : 2], s.before, s.grid[1 : 2 : 2][1 : 2 : 3])
  MOVED(s.line, ONE, ONE, {1, 3, 2});
  MOVED(s.grid, ONE, {1, 2, 2}, {1, 2, 3});
  EXPECT(s.before, 1);
#pragma omp target update from(bytes[1 : 2 : 2][1 : 2])
  EXPECT(memcmp(bytes, (char[4][3]){{0}, {0, 1, 1}, {0}, {0, 1, 1}}, sizeof bytes), 0);
  variable_rows(7, m, 3);
  return failures;
}
