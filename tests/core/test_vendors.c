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
    assert_true(!vendor->visible_devices || vendor->backend->has_started);
    assert_int_equal(vendor->is_host, !vendor->backend->streams);
    if (vendor->is_host)
      continue;
    assert_true(vendor->launch.usual_threads);
    assert_true(vendor->launch.usual_teams || vendor->launch.usual_teams_per_unit);
  }
}

TEST(each_backend_has_the_required_operations) {
  for (size_t i = 0; lt_vendor_at(i); i++) {
    const struct lt_backend *has = lt_vendor_at(i)->backend;
    assert_true(has->name && has->title && has->vendor);
    assert_true(has->start && has->describe && has->query && has->open && has->alloc && has->free);
    assert_true(has->load && has->unload && has->find_kernel && has->find_variable && has->launch);
    const struct lt_stream_ops *ops = has->streams;
    if (!ops)
      continue;
    assert_true(ops->create && ops->destroy && ops->poll && ops->copy && ops->pinned_extent);
    assert_true(ops->event_create && ops->event_destroy && ops->event_record && ops->event_poll);
    assert_true(ops->event_sync && ops->event_elapsed && ops->wait_event && ops->record_all_work);
  }
}

TEST(an_unknown_family_is_no_vendor) { assert_null(lt_vendor_of(LT_FAMILY_UNKNOWN)); }

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_row_has_the_required_traits),
      cmocka_unit_test(each_backend_has_the_required_operations),
      cmocka_unit_test(an_unknown_family_is_no_vendor),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
