/* Measures one operation among many live mappings or allocations. Usage: crowd COUNT LABEL */
#include "device.h"

enum { STRIDE = 7919 }; /* a prime, so that no lookup is near the one before */

static void mappings(long live, const char *label) {
  double s, *cells = allocate(2 * live, sizeof *cells);
  long found = 0, next = 0;
  int device = omp_get_default_device();
  double start = now();
  for (long i = 0; i < live; i++) {
#pragma omp target enter data map(alloc : cells[2 * i : 1])
  }
  report_for("map_among", label, (now() - start) * 1e6 / (double)live, "us");
  MEASURE(s, 100000, found += omp_target_is_present(&cells[2 * (next++ * STRIDE % live)], device));
  require(found == next, "omp_target_is_present");
  report_for("lookup_among", label, s * 1e6, "us");
  start = now();
  for (long i = 0; i < live; i++) {
#pragma omp target exit data map(release : cells[2 * i : 1])
  }
  report_for("unmap_among", label, (now() - start) * 1e6 / (double)live, "us");
  require(!omp_target_is_present(cells, device), "release");
  free(cells);
}

static void allocations(long live, const char *label) {
  void **blocks = (void **)allocate(live, sizeof *blocks);
  int device = omp_get_default_device();
  double start = now();
  for (long i = 0; i < live; i++)
    require((blocks[i] = omp_target_alloc(64, device)), "omp_target_alloc");
  for (long i = 0; i < live; i++)
    omp_target_free(blocks[i], device);
  report_for("alloc_free_among", label, (now() - start) * 1e6 / (double)live, "us");
  free((void *)blocks);
}

int main(int argc, char **argv) {
  long live = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
  require(live > 0, "usage: crowd COUNT LABEL");
  require_device();
  mappings(scaled(live), argv[2]);
  allocations(scaled(live), argv[2]);
}
