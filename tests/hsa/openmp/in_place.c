/* in_place copies|in-place: tests that maps behave the same whether they copy or use host memory.
 */
#include "mapping/mapping.h"

#include "doubles/kfd/control.h"

static bool is_in_place;

int *declared_pointer, declared[2] = {1, 2}, linked[2] = {3, 4};
#pragma omp declare target to(declared_pointer, declared) link(linked)

struct record {
  int count;
  int *values;
};

TEST(only_an_apu_has_the_hosts_address_and_makes_no_copy) {
  static int values[100000];
  uintptr_t address = 0;
  kfd_double simulator;
  assert_true(kfd_double_open(&simulator));
  simulator.reset_counts();
#pragma omp target map(tofrom : values) map(from : address)
  {
    values[99999] = 5;
    address = (uintptr_t)values;
  }
  assert_int_equal(values[99999], 5);
  assert_int_equal(address == (uintptr_t)values, is_in_place);
  uint64_t copied = simulator.count(KFD_DOUBLE_COPIED_BYTES, KFD_DOUBLE_ALL_DEVICES);
  assert_true(is_in_place ? copied < 1000 : copied >= 2 * sizeof values);
}

TEST(mappings_are_counted) {
  int values[4] = {0};
  assert_false(is_present(values));
#pragma omp target enter data map(to : values)
#pragma omp target enter data map(to : values)
  assert_int_equal(on_device(values) == values, is_in_place);
#pragma omp target map(present, tofrom : values[1 : 2])
  values[2] = 7;
#pragma omp target update from(values[0 : 2 : 2])
  assert_int_equal(values[2], 7);
#pragma omp target exit data map(release : values)
  assert_true(is_present(values));
#pragma omp target exit data map(release : values)
  assert_false(is_present(values));
}

TEST(a_member_pointer_leads_to_its_data) {
  int values[2] = {1, 2};
  struct record record = {0, values};
#pragma omp target map(tofrom : record, record.values[0 : 2])
  record.count = record.values[1]++;
  assert_int_equal(record.count, 2);
  assert_int_equal(values[1], 3);
  assert_ptr_equal(record.values, values);
}

TEST(a_declared_pointer_is_attached) {
  int values[2] = {1, 2};
  declared_pointer = values;
#pragma omp target data map(tofrom : declared_pointer[0 : 2])
#pragma omp target
  declared_pointer[1] += declared_pointer[0];
  assert_int_equal(values[1], 3);
}

TEST(declared_variables_keep_their_copies_and_linked_ones_follow_their_maps) {
  declared[0] = 10;
#pragma omp target update to(declared)
#pragma omp target map(tofrom : linked)
  declared[1] = linked[1] += declared[0];
  assert_int_equal(linked[1], 14);
  assert_int_equal(declared[1], 2);
#pragma omp target update from(declared)
  assert_int_equal(declared[1], 14);
}

TEST(private_data_stays_private) {
  int values[3] = {1, 2, 3}, sum = 0;
#pragma omp target firstprivate(values) map(from : sum)
  sum = ++values[0] + values[2];
  assert_int_equal(sum, 5);
  assert_int_equal(values[0], 1);
}

TEST(a_pointer_to_a_declared_variable_leads_to_the_devices_copy) {
  struct record record = {0, declared};
  declared[0] = 20;
#pragma omp target map(record, record.values[0 : 2])
  {
    declared[0] = 30;
    record.count = record.values[0]++;
  }
  assert_ptr_equal(record.values, declared);
  assert_int_equal(record.count, 30);
  assert_int_equal(declared[0], 20);
  assert_int_equal(device_int(declared), 31);
}

TEST(such_a_pointer_may_be_in_data_that_other_pointers_lead_to) {
  struct record record = {1, declared};
  struct node {
    struct node *next;
    struct record *record;
  } inner = {NULL, &record}, outer = {&inner, NULL};
#pragma omp target data map(outer, outer.next[0 : 1])
  {
#pragma omp target data map(inner.record[0 : 1], record.values[0 : 2])
#pragma omp target
    {
      declared[1] = 41;
      outer.next->record->count += outer.next->record->values[1];
    }
  }
  assert_true(outer.next == &inner && inner.record == &record && record.values == declared);
  assert_int_equal(record.count, 42);
}

int main(int argc, char **argv) {
  is_in_place = argc > 1 && !strcmp(argv[1], "in-place");
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(only_an_apu_has_the_hosts_address_and_makes_no_copy),
      cmocka_unit_test(mappings_are_counted),
      cmocka_unit_test(a_member_pointer_leads_to_its_data),
      cmocka_unit_test(a_declared_pointer_is_attached),
      cmocka_unit_test(declared_variables_keep_their_copies_and_linked_ones_follow_their_maps),
      cmocka_unit_test(private_data_stays_private),
      cmocka_unit_test(a_pointer_to_a_declared_variable_leads_to_the_devices_copy),
      cmocka_unit_test(such_a_pointer_may_be_in_data_that_other_pointers_lead_to),
  };
  return cmocka_run_group_tests(tests, prove_device, NULL);
}
