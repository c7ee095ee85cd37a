/* Runs the tests of one suite that apply to a toolchain's kind of device.
 * Usage: test_omp_runtime SUITE TOOLCHAIN */
#include "harness.h"

enum { MAX_TESTS = 32 };

static const struct {
  const char *name;
  const struct test *tests;
} suites[] = {
    {"laziness", laziness_tests}, {"selection", selection_tests},
    {"misfit", no_device_tests},  {"damage", damaged_image_tests},
    {"libraries", library_tests}, {"mixed", mixed_tests},
    {"exit", exit_tests},         {"fork", fork_tests},
    {"errors", error_tests},      {"settings", settings_tests},
    {"tool", ompt_tests},         {"warmup", warmup_tests},
    {"teams", teams_tests},
};

int main(int argc, char **argv) {
  struct CMUnitTest chosen[MAX_TESTS];
  size_t count = 0;
  toolchain = argv[argc - 1];
  for (size_t i = 0; argc == 3 && i < sizeof suites / sizeof *suites; i++)
    for (const struct test *test = suites[i].tests; test->name; test++)
      if (!strcmp(argv[1], suites[i].name) && test->devices & (on_gpu() ? GPU : CPU)) {
        assert_true(count < MAX_TESTS);
        chosen[count++] = (struct CMUnitTest){.name = test->name, .test_func = test->function};
      }
  if (!count) {
    fprintf(stderr, "usage: %s SUITE TOOLCHAIN, for a suite that has tests there\n", argv[0]);
    return 2;
  }
  return _cmocka_run_group_tests(argv[1], chosen, count, NULL, NULL) != 0;
}
