// On a combined `target` construct, `lastprivate` and `linear` bring a variable back with no map.
#include "../parts/expect.h"

enum { TRIPS = 20 };

static int global;

int main(void) {
  int values[TRIPS], last = -1, position = 0, i = 0;
#pragma omp target teams distribute parallel for lastprivate(last) nowait
  for (int k = 0; k < TRIPS; k++)
    last = values[k] = k;
#pragma omp taskwait
  EXPECT(last, TRIPS - 1);
// NOLINTNEXTLINE(readability-redundant-parentheses): the compiler's own
#pragma omp target parallel for linear(position : 2) linear(global)
  for (int k = 0; k < TRIPS; k++) {
    position += 2;
    values[k] = position + global++;
  }
  EXPECT(position, 2 * TRIPS);
  EXPECT(global, TRIPS);
  EXPECT(values[10], 32);
#pragma omp target simd linear(i)
  for (i = 0; i < TRIPS; i++)
    values[i] = i;
  EXPECT(i, TRIPS);
  int row = 0, column = 0, grid[5][9];
#pragma omp target teams distribute parallel for collapse(2) lastprivate(row, column)
  for (row = 0; row < 5; row++)
    for (column = row; column < 9; column += 2)
      grid[row][column] = 1;
  EXPECT(row, 5);
  EXPECT(column, 10);
  return failures;
}
