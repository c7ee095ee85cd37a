/* Measures one region that maps many structs, and what each points to, through a mapper.
 * Usage: mapper COUNT LABEL */
#include "device.h"

enum { LENGTH = 4, RUNS = 3 };

struct cell {
  long length;
  double *values;
};
#pragma omp declare mapper(struct cell c) map(c, c.values[0 : c.length])

static void increment(struct cell *cells, long count) {
#pragma omp target teams distribute parallel for map(tofrom : cells[0 : count])
  for (long i = 0; i < count; i++)
    cells[i].values[cells[i].length - 1] += (double)i;
}

int main(int argc, char **argv) {
  long count = argc == 3 ? scaled(strtol(argv[1], NULL, 10)) : 0;
  require(count > 0, "usage: mapper COUNT LABEL");
  struct cell *cells = allocate(count, sizeof *cells);
  for (long i = 0; i < count; i++)
    cells[i] = (struct cell){LENGTH, allocate(LENGTH, sizeof(double))};
  require_device();
  double times[RUNS];
  for (int run = 0; run < RUNS; run++) {
    double start = now();
    increment(cells, count);
    times[run] = now() - start;
  }
  for (long i = 0; i < count; i++) {
    require(cells[i].values[LENGTH - 1] == (double)(RUNS * i), "mapper");
    free(cells[i].values);
  }
  free(cells);
  report_for("mapper", argv[2], median(times, RUNS) * 1e3, "ms");
}
