/* Checks that each row of the table of vendors is complete, and agrees with its backend. */
#include "support/cases.h"

#include "core/vendors.h"

TEST(each_row_has_the_required_traits) {
  const struct lt_vendor *vendor;
  assert_non_null(lt_vendor_at(0));
  for (size_t i = 0; (vendor = lt_vendor_at(i)); i++) {
    assert_ptr_equal(lt_vendor_of(vendor->family), vendor);
    assert_true(vendor->toolchain && vendor->triple);
    assert_true(vendor->example_architecture && vendor->image_suffix);
    assert_int_equal(vendor->is_host, !vendor->backend->streams);
    if (vendor->is_host)
      continue;
    assert_true(vendor->launch.usual_threads);
    assert_true(vendor->launch.usual_teams || vendor->launch.usual_teams_per_unit);
  }
}

TEST(an_unknown_family_is_no_vendor) { assert_null(lt_vendor_of(LT_FAMILY_UNKNOWN)); }

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_row_has_the_required_traits),
      cmocka_unit_test(an_unknown_family_is_no_vendor),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
