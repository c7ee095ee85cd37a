/* Scenarios in which a program that offloads opens the library that the first argument names. */
#include <omp.h>

#include "part.h"

SCENARIO(append_devices) {
  int kept = 5, before = omp_get_num_devices();
  void *handle;
#pragma omp target enter data map(to : kept) device(0)
  void *host_memory = omp_target_alloc(64, omp_get_initial_device());
  const struct part *part = part_open(*arguments, &handle);
  int after = omp_get_num_devices();
  printf("%d then %d devices\n", before, after);
  CHECK(omp_get_initial_device() == after);
  CHECK(omp_target_is_present(&kept, 0) && !omp_target_is_present(&kept, after - 1));
  printf("library %d\n", part->count(after - 1));
  omp_target_free(host_memory, omp_get_initial_device());
  part_close(*arguments, handle);
  printf("still %d, %s\n", omp_get_num_devices(), place_of_region(0));
}

/* With a second argument, the region's data is on the device already. */
SCENARIO(use_incompatible_library) {
  int value = 4;
  void *handle;
  puts(place_of_region(0));
  const struct part *part = part_open(*arguments, &handle);
  if (arguments[1])
    part->keep(&value);
  part->twice(&value);
  printf("value %d, calls %d\n", value, part->count(0));
  puts(place_of_region(0));
}

/* The message about the overlap must not read names from a library that has been unloaded. */
SCENARIO(overlap_after_close) {
  static int values[4];
  void *handle;
  part_open(*arguments, &handle)->keep(values);
  part_close(*arguments, handle);
#pragma omp target enter data map(to : values)
}

SCENARIO(leave_open) {
  void *handle;
  puts(place_of_region(0));
  part_open(*arguments, &handle);
}
