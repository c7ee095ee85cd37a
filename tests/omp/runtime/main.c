/* test_omp_runtime TOPIC TOOLCHAIN runs those of the topic's tests that suit the toolchain. */
#include "harness.h"

enum { MOST_TESTS = 32 };

static const struct {
  const char *name;
  const struct test *tests;
} topics[] = {
    {"laziness", laziness_tests}, {"selection", selection_tests}, {"misfit", misfit_tests},
    {"damage", damage_tests},     {"libraries", library_tests},   {"mixed", mixed_tests},
    {"exit", exit_tests},         {"fork", fork_tests},           {"errors", error_tests},
    {"settings", settings_tests}, {"tool", tool_tests},           {"warmup", warmup_tests},
};

int main(int argc, char **argv) {
  struct CMUnitTest chosen[MOST_TESTS];
  size_t count = 0;
  toolchain = argv[argc - 1];
  for (size_t i = 0; argc == 3 && i < sizeof topics / sizeof *topics; i++)
    for (const struct test *test = topics[i].tests; test->name; test++)
      if (!strcmp(argv[1], topics[i].name) && test->devices & (on_gpu() ? GPU : CPU)) {
        assert_true(count < MOST_TESTS);
        chosen[count++] = (struct CMUnitTest){.name = test->name, .test_func = test->function};
      }
  if (!count) {
    fprintf(stderr, "usage: %s TOPIC TOOLCHAIN, for a topic that has tests there\n", argv[0]);
    return 2;
  }
  return _cmocka_run_group_tests(argv[1], chosen, count, NULL, NULL) != 0;
}
