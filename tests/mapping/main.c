/* Runs every group of the mapping suite. An optional argument is a pattern that selects cases. */
#include "mapping.h"

int set_up(void **state) { return prove_device(state); }

int main(int argc, char **argv) {
  if (argc > 1)
    cmocka_set_test_filter(argv[1]);
  int failures = 0;
#define RUN_GROUP(name) failures += run_##name();
  MAPPING_GROUPS(RUN_GROUP)
  return failures != 0;
}
