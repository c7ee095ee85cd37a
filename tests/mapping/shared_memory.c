/* Tests `requires unified_shared_memory`. The directive applies to a whole program, so these cases
 * are a program of their own. */
#include <omp.h>

#pragma omp requires unified_shared_memory

#include "mapping.h"

int resident = 1, linked = 2;
#pragma omp declare target to(resident) link(linked)

struct record {
  int first, second;
  int *values;
};

TEST(mapped_data_is_used_in_place) {
  int value = 1;
  uintptr_t address = 0;
#pragma omp target map(to : value) map(from : address)
  {
    value++;
    address = (uintptr_t)&value;
  }
  assert_int_equal(address, (uintptr_t)&value);
  assert_int_equal(value, 2);
}

TEST(pointers_need_no_maps) {
  int values[2] = {0};
  struct record record = {.values = values}, *pointer = &record;
#pragma omp target
  pointer->values[1] = (int)current_place();
  assert_int_equal(values[1], expected_place());
#pragma omp target data map(present, alloc : record) use_device_ptr(pointer)
  assert_ptr_equal(pointer, on_device(&record));
}

TEST(declared_variables_are_shared_with_the_host) {
  resident = 10;
  linked = 20;
#pragma omp target
  resident += linked++;
  assert_int_equal(resident, 30);
  assert_int_equal(linked, 21);
}

TEST(close_makes_a_copy) {
  int values[2] = {1, 2};
#pragma omp target data map(close, tofrom : values)
  {
    assert_ptr_not_equal(on_device(values), values);
#pragma omp target
    values[1] += values[0];
    assert_int_equal(values[1], 2);
  }
  assert_int_equal(values[1], 3);
}

/* If the runtime made a copy that the kernel did not use, copying it back would overwrite the
 * kernel's results. */
TEST(close_members_keep_their_results) {
  struct record record = {1, 2, NULL};
#pragma omp target map(close, tofrom : record.first, record.second)
  record.second += record.first++;
  assert_int_equal(record.first, 2);
  assert_int_equal(record.second, 3);
#pragma omp target data map(close, tofrom : record.first, record.second)
#pragma omp target map(record.first, record.second)
  record.second += record.first++;
  assert_int_equal(record.first, 3);
  assert_int_equal(record.second, 5);
}

TEST(close_data_behind_a_shared_pointer_keeps_its_results) {
  int values[2] = {1, 2};
  struct record record = {.values = values};
#pragma omp target map(close, tofrom : record.values[0 : 2])
  record.values[1] += record.values[0];
  assert_int_equal(values[1], 3);
  assert_ptr_equal(record.values, values);
}

TEST(a_close_struct_points_to_shared_data) {
  int values[2] = {1, 2};
  struct record record = {.values = values};
#pragma omp target map(close, tofrom : record) map(record.values[0 : 2])
  record.first = record.values[1]++;
  assert_int_equal(record.first, 2);
  assert_int_equal(values[1], 3);
}

TEST(the_host_can_use_memory_from_omp_target_alloc) {
  int *value = omp_target_alloc(sizeof *value, omp_get_default_device());
  *value = 20;
#pragma omp target is_device_ptr(value)
  *value += (int)current_place();
  assert_int_equal(*value, 20 + expected_place());
  omp_target_free(value, omp_get_default_device());
}

int main(void) {
  if (test_device_is("any-gpu") && omp_get_num_devices() == 0) {
    puts("skipped: the GPU does not reach all of the host's memory");
    return TEST_SKIPPED;
  }
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(mapped_data_is_used_in_place),
      cmocka_unit_test(pointers_need_no_maps),
      cmocka_unit_test(declared_variables_are_shared_with_the_host),
      cmocka_unit_test(the_host_can_use_memory_from_omp_target_alloc),
      cmocka_unit_test(close_makes_a_copy),
      cmocka_unit_test(close_members_keep_their_results),
      cmocka_unit_test(close_data_behind_a_shared_pointer_keeps_its_results),
      cmocka_unit_test(a_close_struct_points_to_shared_data),
  };
  return cmocka_run_group_tests_name("shared memory", tests, prove_device, NULL);
}
