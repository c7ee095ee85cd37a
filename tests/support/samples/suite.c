/* A cmocka suite with each kind of case, for test_skips.py. Its argument is a filter of names. */
#include "support/cases.h"

TEST(good_passes) {}
TEST(good_skips) { SKIP_UNLESS(false, "there is no moon"); }
TEST(skips_without_a_reason) { skip(); }
TEST(fails) { fail(); }

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(good_passes),
      cmocka_unit_test(good_skips),
      cmocka_unit_test(skips_without_a_reason),
      cmocka_unit_test(fails),
  };
  cmocka_set_test_filter(argv[argc - 1]);
  return cmocka_run_group_tests(tests, NULL, NULL);
}
