// Each thread picks an element of a small array of halves, which all threads fill alike.
#include "../parts/expect.h"

int main(int argc, char **argv) {
  (void)argv;
  short table[2][6];
  int sums[2][6] = {0}, rows = argc + 1, columns = argc + 5;
#pragma omp target parallel map(sums)
#pragma omp for collapse(3) private(table)
  for (int row = rows - 1; row >= 0; row--)
    for (int column = 0; column < columns; column++)
      for (int round = 0; round < 19; round++) {
        for (int i = 0; i < 2; i++)
          for (int k = 0; k < 6; k++)
            table[i][k] = (short)argc;
#pragma omp critical
        sums[row][column] += table[row][row];
      }
  EXPECT(sums[1][5], 19);
  return failures;
}
