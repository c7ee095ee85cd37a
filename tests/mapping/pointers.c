/* Tests how host pointers are translated to device pointers, and how device pointers reach
 * kernels. */
#include "mapping.h"

static uintptr_t seen_by_kernel(const int *pointer) {
  uintptr_t seen = 1;
#pragma omp target map(from : seen)
  seen = (uintptr_t)pointer;
  return seen;
}

TEST(a_pointer_matches_the_mapping_that_it_points_into) {
  int values[16] = {0};
#pragma omp target data map(values[4 : 4])
  {
    uintptr_t section = (uintptr_t)on_device(values + 4);
    assert_int_not_equal(section, (uintptr_t)(values + 4));
    assert_int_equal(seen_by_kernel(values + 7), section + 3 * sizeof(int));
    /* The extended range reaches back to the base. */
    assert_int_equal(seen_by_kernel(values), section - 4 * sizeof(int));
    assert_int_equal(seen_by_kernel(values + 9), (uintptr_t)(values + 9));
    assert_int_equal(seen_by_kernel(NULL), 0);
  }
  assert_false(is_present(values + 4));
}

TEST(a_mapped_range_is_preferred_to_an_extended_one) {
  int values[16] = {0}, *early = values + 1;
#pragma omp target data map(values[8 : 4]) map(early[0 : 2])
  assert_int_equal(seen_by_kernel(values + 2), (uintptr_t)on_device(values + 2));
}

TEST(an_extended_range_reaches_past_other_mappings) {
  int values[32] = {0}, *early = values + 4, *middle = values + 8, *late = values + 12;
#pragma omp target data map(middle[0 : 2])
#pragma omp target data map(values[20 : 4])
#pragma omp target data map(early[0 : 2], late[0 : 2])
  {
    uintptr_t base = (uintptr_t)on_device(values + 20) - 20 * sizeof(int);
    for (int i = 2; i < 20; i += 4)
      assert_int_equal(seen_by_kernel(values + i), base + i * sizeof(int));
  }
#pragma omp target data map(middle[0 : 2])
  {
#pragma omp target data map(values[20 : 4])
    assert_int_not_equal(seen_by_kernel(values), (uintptr_t)values);
    assert_int_equal(seen_by_kernel(values), (uintptr_t)values);
  }
}

TEST(an_extended_range_reaches_up_to_a_base_past_other_mappings) {
  int values[32] = {0}, *high = values + 24, *between = values + 12;
#pragma omp target data map(high[-24 : 4])
#pragma omp target data map(between[0 : 2])
  {
    assert_int_equal(seen_by_kernel(high), (uintptr_t)on_device(values) + 24 * sizeof(int));
    assert_int_equal(seen_by_kernel(high + 1), (uintptr_t)(high + 1));
  }
}

void *llvm_omp_target_alloc_host(size_t size, int device);
void llvm_omp_target_free_host(void *address, int device);

TEST(memory_that_kernels_can_use_is_not_taken_for_the_end_of_a_mapping) {
  int *pinned = llvm_omp_target_alloc_host(8 * sizeof(int), omp_get_default_device());
#pragma omp target data map(alloc : pinned[0 : 4])
  assert_int_equal(seen_by_kernel(pinned + 4), (uintptr_t)(pinned + 4));
  llvm_omp_target_free_host(pinned, omp_get_default_device());
}

TEST(an_end_pointer_matches_its_mapping) {
  int values[8] = {0}, *first = values, *last = values + 4;
#pragma omp target map(first[0 : 4])
  for (int *at = first; at != last && at < first + 5; at++)
    *at = (int)(last - first);
  assert_memory_equal(values, ((int[]){4, 4, 4, 4, 0}), 5 * sizeof(int));

#pragma omp target data map(first[0 : 4])
  {
    int *end = (int *)on_device(first) + 4;
    assert_int_equal(seen_by_kernel(last), (uintptr_t)end);
#pragma omp target data use_device_ptr(last, first)
    assert_ptr_equal(last, end);
#pragma omp target exit data map(delete : last[0 : 0])
    assert_true(is_present(first));
#pragma omp target data map(last[0 : 4])
    assert_int_equal(seen_by_kernel(last), (uintptr_t)on_device(last));
  }
  assert_false(is_present(first));
}

TEST(an_end_pointer_matches_a_single_element) {
  long value = 0, *first = &value, *last = first + 1;
#pragma omp target map(value)
  value = last - first;
  assert_int_equal(value, 1);
}

TEST(a_pointer_to_the_local_after_a_scalar_still_works_on_the_cpu) {
  struct {
    uintptr_t seen, unmapped;
  } locals = {0};
  uintptr_t *next = &locals.unmapped;
#pragma omp target map(from : locals.seen)
  locals.seen = (uintptr_t)next;
  if (test_device_is("cpu"))
    assert_int_equal(locals.seen, (uintptr_t)next);
  assert_int_not_equal(locals.seen, 0);
}

TEST(use_device_addr_keeps_an_unmapped_variable_that_follows_a_mapping) {
  int values[8] = {0}, *first = values, *next = values + 4;
#pragma omp target data map(first[0 : 4])
#pragma omp target data use_device_addr(next[0 : 4])
  assert_ptr_equal(&next[0], values + 4);
}

TEST(an_end_pointer_into_pinned_memory_goes_with_its_begin_pointer) {
  int *first = llvm_omp_target_alloc_host(8 * sizeof(int), omp_get_default_device());
  int *last = first + 4;
  long length = 0;
#pragma omp target map(alloc : first[0 : 4]) map(from : length)
  length = last - first;
  llvm_omp_target_free_host(first, omp_get_default_device());
  assert_int_equal(length, 4);
}

TEST(an_end_pointer_is_not_taken_for_the_next_pinned_allocation) {
  enum { COUNT = 256, ARRAYS = 4 };
  int *arrays[ARRAYS];
  for (int i = 0; i < ARRAYS; i++)
    arrays[i] = llvm_omp_target_alloc_host(COUNT * sizeof(int), omp_get_default_device());
  for (int i = 0; i < ARRAYS; i++) {
    int *first = arrays[i];
#pragma omp target data map(alloc : first[0 : COUNT])
    assert_int_equal(seen_by_kernel(first + COUNT), (uintptr_t)((int *)on_device(first) + COUNT));
  }
  for (int i = 0; i < ARRAYS; i++)
    llvm_omp_target_free_host(arrays[i], omp_get_default_device());
}

int counters[4];
#pragma omp declare target(counters)

static void add_one(int *values) {
#pragma omp target map(tofrom : values[0 : 4])
  values[3]++;
}

TEST(a_device_address_may_be_mapped_again) {
  int values[4] = {0}, *pointer = values, result = 0, device = omp_get_default_device();
#pragma omp target data map(pointer[0 : 4]) use_device_ptr(pointer)
  add_one(pointer);
  assert_int_equal(values[3], 1);

  add_one(on_device(counters));
  assert_int_equal(device_int(&counters[3]), 1);

  struct {
    int *values;
  } holder = {omp_target_alloc(sizeof values, device)};
  omp_target_memcpy(holder.values, values, sizeof values, 0, 0, device, omp_get_initial_device());
  add_one(holder.values);
#pragma omp target map(holder, holder.values[0 : 4]) map(from : result)
  result = holder.values[3];
  omp_target_free(holder.values, device);
  assert_int_equal(result, 2);
}

TEST(an_end_pointer_in_a_struct_is_attached) {
  int values[8] = {0};
  struct {
    int *first, *last;
  } range = {values, values + 4};
  long length = 0;
#pragma omp target map(to : range) map(range.first[0 : 4], range.last[0 : 0]) map(from : length)
  length = range.last - range.first;
  assert_int_equal(length, 4);
}

TEST(a_pointer_matches_what_its_own_construct_maps) {
  int values[4] = {0}, *inside = values + 2;
#pragma omp target map(values)
  {
    *inside = 5;
    values[3] = values[2] + 1;
  }
  assert_memory_equal(values, ((int[]){0, 0, 5, 6}), sizeof values);
}

TEST(an_empty_section_maps_nothing) {
  int values[4] = {0}, *pointer = values, length = 0;
#pragma omp target data map(pointer[0 : length])
  assert_false(is_present(values));
#pragma omp target update to(present : pointer[0 : length])
}

TEST(an_implicit_map_takes_the_part_that_is_present) {
  int values[100];
  count_from(0, values, 100);
#pragma omp target data map(values[40 : 10])
  {
    values[45] = values[0] = -1;
#pragma omp target
    values[49] = values[45];
    assert_false(is_present(values));
    assert_int_equal(values[49], 49);
  }
  assert_int_equal(values[49], 45);
  assert_int_equal(values[0], -1);
}

TEST(is_device_ptr_accepts_the_result_of_use_device_ptr) {
  int values[8] = {0}, *pointer = values;
#pragma omp target data map(pointer[2 : 4]) use_device_ptr(pointer)
  {
    assert_ptr_equal(pointer + 2, on_device(values + 2));
#pragma omp target is_device_ptr(pointer)
    pointer[3] = 9;
    assert_int_equal(values[3], 0);
  }
  assert_int_equal(values[3], 9);
  assert_false(is_present(values + 2));
}

TEST(has_device_addr_accepts_the_result_of_use_device_addr) {
  int values[4] = {0}, *host = values;
#pragma omp target data map(values)
#pragma omp target data use_device_addr(values)
  {
    assert_ptr_equal(values, on_device(host));
#pragma omp target has_device_addr(values)
    values[1] = 9;
  }
  assert_int_equal(values[1], 9);
}

TEST(use_device_ptr_keeps_an_unmapped_pointer) {
  int value = 0, *pointer = &value;
#pragma omp target data use_device_ptr(pointer)
  assert_ptr_equal(pointer, &value);
}

TEST(use_device_ptr_changes_no_reference_count) {
  static int values[2];
  int *pointer = values;
#pragma omp target data use_device_ptr(pointer)
  {
#pragma omp target enter data map(to : values)
  }
  assert_true(is_present(pointer));
  values[0] = 1;
#pragma omp target data use_device_ptr(pointer)
  {
#pragma omp target exit data map(from : values)
  }
  assert_int_equal(values[0], 0);
  assert_false(is_present(values));
}

TEST(a_kernel_uses_memory_from_omp_target_alloc) {
  int *memory = omp_target_alloc(sizeof(int), omp_get_default_device()), seen = 0;
#pragma omp target is_device_ptr(memory)
  *memory = 17;
#pragma omp target is_device_ptr(memory) map(from : seen)
  seen = *memory;
  omp_target_free(memory, omp_get_default_device());
  assert_int_equal(seen, 17);
}

int run_pointers(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_pointer_matches_the_mapping_that_it_points_into),
      cmocka_unit_test(a_mapped_range_is_preferred_to_an_extended_one),
      cmocka_unit_test(a_pointer_matches_what_its_own_construct_maps),
      cmocka_unit_test(an_empty_section_maps_nothing),
      cmocka_unit_test(an_implicit_map_takes_the_part_that_is_present),
      cmocka_unit_test(is_device_ptr_accepts_the_result_of_use_device_ptr),
      cmocka_unit_test(has_device_addr_accepts_the_result_of_use_device_addr),
      cmocka_unit_test(use_device_ptr_keeps_an_unmapped_pointer),
      cmocka_unit_test(use_device_ptr_changes_no_reference_count),
      cmocka_unit_test(a_kernel_uses_memory_from_omp_target_alloc),
      cmocka_unit_test(an_extended_range_reaches_past_other_mappings),
      cmocka_unit_test(an_extended_range_reaches_up_to_a_base_past_other_mappings),
      cmocka_unit_test(memory_that_kernels_can_use_is_not_taken_for_the_end_of_a_mapping),
      cmocka_unit_test(an_end_pointer_matches_its_mapping),
      cmocka_unit_test(an_end_pointer_matches_a_single_element),
      cmocka_unit_test(a_pointer_to_the_local_after_a_scalar_still_works_on_the_cpu),
      cmocka_unit_test(use_device_addr_keeps_an_unmapped_variable_that_follows_a_mapping),
      cmocka_unit_test(an_end_pointer_into_pinned_memory_goes_with_its_begin_pointer),
      cmocka_unit_test(an_end_pointer_in_a_struct_is_attached),
      cmocka_unit_test(an_end_pointer_is_not_taken_for_the_next_pinned_allocation),
      cmocka_unit_test(a_device_address_may_be_mapped_again),
  };
  return cmocka_run_group_tests_name("pointers", tests, set_up, NULL);
}
