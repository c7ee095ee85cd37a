/* Tests how the host formats a kernel's printf when a width or precision is absurdly large. */
#include "omp/program/format.h"

#include <limits.h>

#include "support/cases.h"
#include "support/test.h"

static char text[32];

static bool print(const char *format, int64_t star, const char *value) {
  struct {
    char format[8];
    int64_t star;
    char value[8];
  } piece = {.star = star};
  snprintf(piece.format, sizeof piece.format, "%s", format);
  snprintf(piece.value, sizeof piece.value, "%s", value);
  FILE *to = fmemopen(text, sizeof text, "w");
  assert_non_null(to);
  bool is_whole = lt_omp_format_pieces(to, (const char *)&piece, sizeof piece);
  fclose(to);
  return is_whole;
}

TEST(a_huge_field_counts_as_corrupt_output) {
  assert_false(print("%.*f", 1 << 21, ""));
  assert_false(print("%*s", -(1 << 21), ""));
  assert_true(print("%.*f", 3, ""));
  assert_string_equal(text, "0.000");
}

TEST(a_string_may_have_any_precision) {
  assert_true(print("%.*s", INT_MAX, "whole"));
  assert_string_equal(text, "whole");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_huge_field_counts_as_corrupt_output),
      cmocka_unit_test(a_string_may_have_any_precision),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
