/* Tests how errors are interned, wrapped and kept, also once there are too many to intern. */
#include "support/test.h"

#include <stdio.h>

#include "base/error.h"

enum { MANY = 50000 };

static void equal_errors_are_one_object(void **state) {
  (void)state;
  lt_status error = lt_fail(LT_ERR_NOT_FOUND, "no %s", "kernel");
  assert_string_equal(error->text, "no kernel");
  assert_ptr_equal(lt_fail(LT_ERR_NOT_FOUND, "no kernel"), error);
  assert_int_equal(lt_fail(LT_ERR_INVALID_SIZE, "no kernel")->code, LT_ERR_INVALID_SIZE);
}

static void wrapping_keeps_the_code(void **state) {
  (void)state;
  lt_status error = lt_error_wrap(lt_fail(LT_ERR_HOST_IO, "disk full"), "device %d", 2);
  assert_int_equal(error->code, LT_ERR_HOST_IO);
  assert_string_equal(error->text, "device 2: disk full");
}

static void a_remedy_survives_wrapping_and_keeping(void **state) {
  (void)state;
  static const char remedy[] = "install the driver";
  lt_status plain = lt_fail(LT_ERR_NOT_FOUND, "no driver");
  lt_status error = lt_error_with_remedy(plain, remedy);
  assert_null(plain->remedy);
  assert_ptr_equal(lt_fail(LT_ERR_NOT_FOUND, "no driver"), plain);
  assert_ptr_equal(lt_error_with_remedy(plain, remedy), error);
  assert_int_equal(error->code, LT_ERR_NOT_FOUND);
  assert_string_equal(error->text, "no driver");
  assert_ptr_equal(lt_error_keep(lt_error_wrap(error, "cuda:0"))->remedy, remedy);
  assert_null(lt_error_wrap(plain, "cuda:0")->remedy);
}

static void a_bad_access_is_marked_whatever_the_text_says(void **state) {
  (void)state;
  lt_status plain = lt_fail(LT_ERR_BACKEND_FAILURE, "a trap in the kernel \"memory_test\"");
  lt_status marked = lt_error_as_bad_access(plain);
  assert_false(lt_error_wrap(plain, "cuda:0")->is_bad_access);
  assert_true(lt_error_wrap(marked, "cuda:0")->is_bad_access);
  assert_true(lt_error_with_remedy(lt_error_reword(marked, "a fault"), "retry")->is_bad_access);
}

static void a_long_text_is_cut_and_ends(void **state) {
  (void)state;
  assert_in_range(strlen(lt_fail(LT_ERR_UNKNOWN, "%9000d", 1)->text), 512, 8999);
}

static void any_number_of_errors_each_name_their_cause(void **state) {
  (void)state;
  static lt_status errors[MANY];
  lt_status early = lt_fail(LT_ERR_INVALID_VALUE, "early");
  for (int i = 0; i < MANY; i++) {
    char expected[32];
    snprintf(expected, sizeof expected, "value %d", i);
    errors[i] = lt_fail(LT_ERR_INVALID_VALUE, "value %d", i);
    assert_string_equal(errors[i]->text, expected);
  }
  static lt_status kept; /* never freed, as in its real callers */
  kept = lt_error_keep(
      lt_error_with_remedy(lt_fail(LT_ERR_INVALID_VALUE, "to be remembered"), "retry"));
  size_t reused = 0;
  for (int i = 0; i < MANY; i++) {
    assert_int_equal(errors[i]->code, LT_ERR_INVALID_VALUE);
    reused += i >= 64 && errors[i] == errors[i - 64];
    lt_fail(LT_ERR_INVALID_VALUE, "later %d", i);
  }
  assert_true(reused > MANY / 2);
  assert_string_equal(early->text, "early");
  assert_string_equal(kept->text, "to be remembered");
  assert_string_equal(kept->remedy, "retry");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(equal_errors_are_one_object),
      cmocka_unit_test(wrapping_keeps_the_code),
      cmocka_unit_test(a_remedy_survives_wrapping_and_keeping),
      cmocka_unit_test(a_bad_access_is_marked_whatever_the_text_says),
      cmocka_unit_test(a_long_text_is_cut_and_ends),
      cmocka_unit_test(any_number_of_errors_each_name_their_cause),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
