// A map may name one member of what a pointer leads to, in any spelling.
#include "../parts/expect.h"

struct cell {
  int before, value;
};

static struct cell *global;

int main(void) {
  struct cell cells[3] = {{0, 1}, {0, 2}, {0, 3}}, *local = cells, (*rows)[3] = &cells;
  global = cells;
#pragma omp target map(local[1].value)
  local[1].value *= 10;
#pragma omp target map((*local).value)
  (*local).value *= 10;
#pragma omp target teams distribute parallel for map(global[2].value) nowait
  for (int i = 0; i < 1; i++)
    global[2].value *= 10;
#pragma omp taskwait
#pragma omp target map(rows[0][1].before, rows[0][1].value)
  rows[0][1].before = rows[0][1].value++;
  EXPECT(cells[0].value, 10);
  EXPECT(cells[1].before, 20);
  EXPECT(cells[1].value, 21);
  EXPECT(cells[2].value, 30);
  return failures;
}
