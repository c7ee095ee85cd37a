/* Tests how each construct and map type changes reference counts, and when it copies data. */
#include "mapping.h"

TEST(each_map_type_copies_in_its_own_directions) {
  int in = 1, out = 2, both = 3, neither = 4;
#pragma omp target map(to : in) map(from : out) map(tofrom : both) map(alloc : neither)
  {
    out = in + 10;
    both += 20;
    in = neither = -1;
  }
  assert_int_equal(in, 1);
  assert_int_equal(out, 11);
  assert_int_equal(both, 23);
  assert_int_equal(neither, 4);
  assert_false(is_present(&in) || is_present(&out) || is_present(&both) || is_present(&neither));
}

TEST(a_section_moves_only_its_own_elements) {
  int values[12];
  count_from(0, values, 12);
#pragma omp target data map(values[4 : 4])
  {
    assert_false(is_present(&values[3]) || is_present(&values[8]));
    values[3] = values[8] = -1;
#pragma omp target map(values[4 : 4])
    for (int i = 4; i < 8; i++)
      values[i] += 100;
    assert_int_equal(values[4], 4);
  }
  assert_counts_from(104, values + 4, 4);
  assert_int_equal(values[3], -1);
  assert_int_equal(values[8], -1);
}

TEST(only_the_first_entry_and_the_last_exit_copy) {
  int value = 1;
#pragma omp target enter data map(to : value)
  value = 2;
#pragma omp target enter data map(to : value)
#pragma omp target exit data map(from : value)
  assert_int_equal(value, 2);
#pragma omp target exit data map(from : value)
  assert_int_equal(value, 1);
  assert_false(is_present(&value));
}

TEST(always_copies_whatever_the_reference_count) {
  int values[4] = {0};
#pragma omp target data map(to : values)
  {
    count_from(10, values, 4);
#pragma omp target map(always, to : values[1 : 1]) map(alloc : values[1 : 1])
    values[2] = values[0] + values[1];
#pragma omp target data map(always, from : values[2 : 1])
    assert_int_equal(values[2], 12);
    assert_int_equal(values[2], 11);
    assert_int_equal(values[3], 13);
  }
}

TEST(update_moves_a_part_and_ignores_what_is_absent) {
  int values[6] = {0}, absent = 7;
#pragma omp target data map(to : values)
  {
    count_from(1, values, 6);
#pragma omp target update to(values[2 : 2]) from(absent)
    count_from(-6, values, 6);
#pragma omp target update from(values[1 : 4])
  }
  assert_memory_equal(values, ((int[]){-6, 0, 3, 4, 0, -1}), sizeof values);
  assert_int_equal(absent, 7);
}

TEST(delete_ends_a_mapping_without_a_copy) {
  int value = 1;
#pragma omp target data map(tofrom : value)
  {
#pragma omp target enter data map(to : value)
    value = 2;
#pragma omp target exit data map(delete : value)
    assert_false(is_present(&value));
  }
  assert_int_equal(value, 2);
}

TEST(ompx_hold_outlasts_release_and_delete) {
  int value = 1;
#pragma omp target data map(ompx_hold, tofrom : value)
  {
    value = 2;
#pragma omp target exit data map(from : value)
#pragma omp target exit data map(delete : value)
    assert_int_equal(value, 2);
    assert_int_equal(device_int(&value), 1);
  }
  assert_int_equal(value, 1);
  assert_false(is_present(&value));
}

TEST(a_reference_outlasts_ompx_hold) {
  int value = 1;
#pragma omp target data map(ompx_hold, tofrom : value)
  {
#pragma omp target enter data map(alloc : value)
    value = 2;
  }
  assert_int_equal(value, 2);
#pragma omp target exit data map(from : value)
  assert_int_equal(value, 1);
}

TEST(ompx_hold_keeps_an_association) {
  int value = 0, device = omp_get_default_device();
  void *buffer = omp_target_alloc(sizeof value, device);
  assert_int_equal(omp_target_associate_ptr(&value, buffer, sizeof value, 0, device), 0);
#pragma omp target data map(ompx_hold, alloc : value)
  {
#pragma omp target map(ompx_hold, alloc : value)
    value = 5;
    assert_int_not_equal(omp_target_disassociate_ptr(&value, device), 0);
    assert_int_equal(device_int(&value), 5);
  }
  assert_int_equal(omp_target_disassociate_ptr(&value, device), 0);
  omp_target_free(buffer, device);
}

TEST(an_exit_leaves_a_narrower_mapping_alone) {
  int values[16];
  count_from(0, values, 16);
#pragma omp target data map(tofrom : values)
  {
#pragma omp target exit data map(delete : values)
#pragma omp target enter data map(alloc : values[4 : 4])
#pragma omp target map(alloc : values[4 : 4])
    values[5] = -1;
  }
#pragma omp target exit data map(always, from : values[0 : 6])
#pragma omp target exit data map(release : values[6 : 6])
  assert_counts_from(0, values, 16);
  assert_int_equal(device_int(&values[5]), -1);
#pragma omp target exit data map(delete : values)
  assert_false(is_present(&values[5]));
}

TEST(present_and_close_use_the_mapping_that_is_there) {
  int values[4] = {1, 2, 3, 4};
#pragma omp target data map(close, tofrom : values)
  {
    values[1] = 0;
#pragma omp target map(present, tofrom : values[1 : 2])
    values[2] = values[1] * 10;
#pragma omp target update from(present : values[2 : 1])
    assert_int_equal(values[2], 20);
  }
  assert_int_equal(values[1], 2);
}

TEST(a_construct_changes_a_reference_count_once) {
  int values[4] = {1, 2, 3, 4}, *first = values, *second = values;
#pragma omp target enter data map(alloc : first[0 : 4]) map(to : second[0 : 4])
  assert_int_equal(device_int(&first[3]), second[3]);
#pragma omp target exit data map(release : values)
  assert_false(is_present(values));

  for (int i = 0; i < 2; i++) {
#pragma omp target enter data map(to : values)
  }
  values[0] = values[3] = 0;
#pragma omp target exit data map(release : first[0 : 2], second[2 : 2])
  assert_true(is_present(values));
#pragma omp target exit data map(from : first[0 : 2]) map(release : second[2 : 2])
  assert_int_equal(values[0], 1);
  assert_int_equal(values[3], 0);
  assert_false(is_present(values));
}

TEST(aliases_copy_whichever_comes_first) {
  int values[2] = {5, 0}, *in = values, *out = values;
#pragma omp target map(from : out[0 : 2]) map(to : in[0 : 2])
  out[1] = in[0] + 1;
  assert_int_equal(values[1], 6);
#pragma omp target map(from : out[0 : 2]) map(to : in[0 : 2])
  {
    int sum = in[0] + in[1];
    out[0] = sum;
  }
  assert_int_equal(values[0], 11);
}

/* An implicit map is narrowed only by mappings that existed before the construct. */
TEST(one_construct_may_map_sections_and_then_the_whole_array) {
  int values[64], *low = values + 2, *high = values + 40;
  count_from(0, values, 64);
#pragma omp target map(to : low[0 : 2], high[0 : 2])
  {
    int sum = low[1] + high[1];
    values[63] = sum + values[0];
    values[2] = -1;
  }
  assert_int_equal(values[63], 44);
  assert_int_equal(values[2], -1);
  assert_false(is_present(low) || is_present(high) || is_present(values));
}

TEST(firstprivate_data_is_copied_from_the_host) {
  enum { LARGE = 40000 };
  static int large[LARGE];
  int small[3] = {1, 2, 3}, sum = 0;
  double scalar = 0.5;
  char letter = 'a';
  count_from(0, large, LARGE);
#pragma omp target data map(to : small)
  {
    small[2] = 30;
#pragma omp target firstprivate(small, large, scalar, letter) map(from : sum)
    {
      sum = small[2] + large[LARGE - 1] + (int)(scalar * 4) + letter;
      small[2] = large[0] = -1;
    }
    assert_int_equal(device_int(&small[2]), 3);
  }
  assert_int_equal(sum, 30 + LARGE - 1 + 2 + 'a');
  assert_int_equal(small[2], 30);
  assert_int_equal(large[0], 0);
}

TEST(deferred_constructs_follow_their_dependences) {
  int value = 1, seen = 0;
#pragma omp target enter data map(to : value) nowait depend(out : value)
  for (int i = 0; i < 10; i++) {
#pragma omp target map(alloc : value) nowait depend(inout : value)
    value = value * 2 + i % 2;
  }
#pragma omp target update from(value) nowait depend(inout : value)
#pragma omp task shared(value, seen) depend(inout : value)
  seen = value++;
#pragma omp target update to(value) nowait depend(inout : value)
#pragma omp target map(alloc : value) nowait depend(inout : value)
  value = -value;
#pragma omp target exit data map(from : value) nowait depend(inout : value)
#pragma omp taskwait
  assert_int_equal(seen, 0x555);
  assert_int_equal(value, -0x556);
  assert_false(is_present(&value));
}

TEST(independent_deferred_regions_all_finish) {
  int results[32] = {0}, shared[4] = {1, 2, 3, 4};
  for (int i = 0; i < 32; i++) {
#pragma omp target map(to : shared) map(from : results[i : 1]) nowait
    results[i] = shared[3] + i;
  }
#pragma omp taskwait
  assert_counts_from(4, results, 32);
  assert_false(is_present(shared));
}

int run_constructs(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_map_type_copies_in_its_own_directions),
      cmocka_unit_test(a_section_moves_only_its_own_elements),
      cmocka_unit_test(only_the_first_entry_and_the_last_exit_copy),
      cmocka_unit_test(always_copies_whatever_the_reference_count),
      cmocka_unit_test(update_moves_a_part_and_ignores_what_is_absent),
      cmocka_unit_test(delete_ends_a_mapping_without_a_copy),
      cmocka_unit_test(ompx_hold_outlasts_release_and_delete),
      cmocka_unit_test(a_reference_outlasts_ompx_hold),
      cmocka_unit_test(present_and_close_use_the_mapping_that_is_there),
      cmocka_unit_test(a_construct_changes_a_reference_count_once),
      cmocka_unit_test(aliases_copy_whichever_comes_first),
      cmocka_unit_test(one_construct_may_map_sections_and_then_the_whole_array),
      cmocka_unit_test(firstprivate_data_is_copied_from_the_host),
      cmocka_unit_test(deferred_constructs_follow_their_dependences),
      cmocka_unit_test(independent_deferred_regions_all_finish),
      cmocka_unit_test(ompx_hold_keeps_an_association),
      cmocka_unit_test(an_exit_leaves_a_narrower_mapping_alone),
  };
  return cmocka_run_group_tests_name("constructs", tests, set_up, NULL);
}
