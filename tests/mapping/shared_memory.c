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

TEST(close_data_behind_a_member_keeps_the_results_of_later_kernels) {
  int values[2] = {1, 2};
  struct record record = {.values = values};
  struct {
    int *values;
  } first_member = {values};
#pragma omp target data map(close, tofrom : record.values[0 : 2])
#pragma omp target
  record.values[1]++;
#pragma omp target data map(close, tofrom : first_member.values[0 : 2])
#pragma omp target
  first_member.values[1]++;
  assert_int_equal(values[1], 4);
}

TEST(a_declared_variable_is_still_shared_after_close) {
  resident = 1;
#pragma omp target data map(close, tofrom : resident)
#pragma omp target
  resident++;
#pragma omp target
  resident *= 10;
  assert_int_equal(resident, 20);
}

TEST(close_makes_no_copy_of_data_that_is_present) {
  int value = 1;
#pragma omp target data map(tofrom : value)
#pragma omp target map(close, to : value)
  value = 2;
  assert_int_equal(value, 2);
}

TEST(data_is_present_while_it_is_mapped) {
  int values[8] = {0};
  assert_true(is_present(&resident));
  assert_false(is_present(&linked) || is_present(values));
#pragma omp target data map(values[2 : 4], linked)
  {
#pragma omp target enter data map(to : values[3 : 1])
    assert_true(is_present(&linked));
    assert_false(is_present(values + 1) || is_present(values + 6));
  }
  assert_ptr_equal(on_device(values + 5), values + 5);
#pragma omp target exit data map(release : values[2 : 4])
  assert_false(is_present(&linked) || is_present(values + 3));
  assert_null(on_device(values + 3));
}

TEST(a_pointer_to_the_end_of_close_data_also_reaches_what_follows) {
  int values[8] = {0}, *first = values, *last = values + 4;
#pragma omp target map(close, tofrom : first[0 : 4])
  *first = *last = (int)(last - first);
  assert_memory_equal(values, ((int[]){4, 0, 0, 0, 4}), 5 * sizeof(int));
}

TEST(one_delete_takes_every_section) {
  int cells[100];
#pragma omp target enter data map(alloc : cells[0 : 4])
#pragma omp target enter data map(alloc : cells[50 : 4])
  assert_true(is_present(cells) && is_present(cells + 50));
#pragma omp target exit data map(delete : cells)
  assert_false(is_present(cells) || is_present(cells + 50));
}

TEST(sections_may_overlap) {
  int values[8] = {0}, *low = values, *high = values + 4;
#pragma omp target data map(low[0 : 2], high[0 : 2], values)
  {
#pragma omp target exit data map(release : values)
    assert_false(is_present(low) || is_present(high));
  }
#pragma omp target data map(values[0 : 4])
  {
#pragma omp target data map(values[2 : 6])
    assert_true(is_present(values + 7));
    assert_true(is_present(values));
  }
  assert_false(is_present(values) || is_present(values + 7));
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
      cmocka_unit_test(close_data_behind_a_member_keeps_the_results_of_later_kernels),
      cmocka_unit_test(a_declared_variable_is_still_shared_after_close),
      cmocka_unit_test(close_makes_no_copy_of_data_that_is_present),
      cmocka_unit_test(data_is_present_while_it_is_mapped),
      cmocka_unit_test(sections_may_overlap),
      cmocka_unit_test(one_delete_takes_every_section),
      cmocka_unit_test(a_pointer_to_the_end_of_close_data_also_reaches_what_follows),
  };
  return cmocka_run_group_tests_name("shared memory", tests, prove_device, NULL);
}
