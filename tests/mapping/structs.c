/* Tests the mapping of struct members and the attachment of pointers, which clang 19 and 22 encode
 * differently. */
#include "mapping.h"

struct list {
  int before;
  int *values;
  int after;
};

TEST(members_keep_their_own_directions) {
  struct {
    int outside, in, between, out, beyond;
  } record = {1, 2, 3, 4, 5};
#pragma omp target map(to : record.in) map(from : record.out)
  {
    record.out = record.in * 10;
    record.in = 0;
  }
  assert_memory_equal(&record, ((int[]){1, 2, 3, 20, 5}), sizeof record);
  assert_false(is_present(&record.in));
}

TEST(a_partly_mapped_struct_keeps_its_alignment) {
  struct {
    char skipped[3], first;
    double wide;
    _Alignas(32) char line[32];
  } record = {.first = 2, .wide = 1.5};
  uintptr_t wide = 1, line = 1;
#pragma omp target map(record.first, record.wide, record.line) map(from : wide, line)
  {
    record.wide *= record.first;
    wide = (uintptr_t)&record.wide;
    line = (uintptr_t)record.line;
  }
  assert_true(record.wide == 3);
  assert_int_equal(wide % 8, 0);
  assert_int_equal(line % 32, 0);
#pragma omp target data map(record.first, record.line)
  assert_int_equal((uintptr_t)on_device(record.line) % 32, 0);
}

TEST(the_hosts_pointer_survives_a_copy_back) {
  int values[8] = {0};
  struct list list = {1, values, 2};
#pragma omp target map(list, list.values[2 : 4])
  {
    list.values[2] = list.before++;
    list.values[5] = list.after++;
  }
  assert_ptr_equal(list.values, values);
  assert_int_equal(list.before, 2);
  assert_int_equal(list.after, 3);
  assert_memory_equal(values, ((int[]){0, 0, 1, 0, 0, 2, 0, 0}), sizeof values);
}

TEST(host_and_device_pointers_survive_updates) {
  int values[2] = {0};
  struct list list = {1, values, 2};
#pragma omp target data map(list, list.values[0 : 2])
  {
    list.before = 10;
#pragma omp target update to(list)
    list.after = 20;
#pragma omp target map(always, to : list)
    list.after = list.values[1] = list.before + list.after;
    assert_int_equal(values[1], 0);
#pragma omp target update from(list)
    assert_ptr_equal(list.values, values);
    assert_int_equal(list.after, 30);
  }
  assert_int_equal(values[1], 30);
}

TEST(a_pointer_is_attached_again_to_new_data) {
  int rows[3][4] = {{0}};
  struct list list = {0};
#pragma omp target enter data map(to : list)
  for (int i = 0; i < 6; i++) {
    list.values = rows[i % 3];
#pragma omp target map(list.values[0 : 4])
    list.values[3] += i;
  }
#pragma omp target exit data map(from : list)
  assert_ptr_equal(list.values, rows[2]);
  for (int i = 0; i < 3; i++)
    assert_int_equal(rows[i][3], 2 * i + 3);
  assert_false(is_present(&list));
}

/* The data is likely to get the same device address each time, and must still be attached. */
TEST(new_data_is_attached_even_if_the_device_pointer_was_overwritten) {
  int values[4] = {0};
  struct list list = {0, values, 0};
#pragma omp target data map(to : list)
  for (int i = 0; i < 3; i++) {
    uintptr_t seen = 0;
#pragma omp target data map(to : list.values[0 : 4])
    {
#pragma omp target map(from : seen)
      seen = (uintptr_t)list.values;
      assert_int_equal(seen, (uintptr_t)on_device(values));
    }
    assert_int_equal(omp_target_memcpy(on_device(&list), &list, sizeof list, 0, 0,
                                       omp_get_default_device(), omp_get_initial_device()),
                     0);
  }
}

TEST(a_new_struct_is_attached_to_present_data) {
  int values[2] = {7, 8}, seen = 0;
  struct list list = {0, values, 0};
#pragma omp target data map(to : values)
  {
    values[1] = 0;
#pragma omp target map(to : list, list.values[0 : 0]) map(from : seen)
    seen = list.values[1];
  }
  assert_int_equal(seen, 8);
}

TEST(a_chain_of_pointers_is_attached_throughout) {
  struct link {
    int value;
    struct link *next;
  } last = {3, NULL}, middle = {2, &last}, first = {1, &middle};
#pragma omp target enter data map(to : first)
#pragma omp target enter data map(to : first.next[0 : 1])
#pragma omp target enter data map(to : first.next->next[0 : 1])
#pragma omp target
  first.next->next->value += first.next->value * 10 + first.value * 100;
  assert_int_equal(last.value, 3);
#pragma omp target exit data map(from : first.next->next[0 : 1])
#pragma omp target exit data map(from : first.next[0 : 1])
#pragma omp target exit data map(from : first)
  assert_int_equal(last.value, 123);
  assert_ptr_equal(first.next, &middle);
  assert_ptr_equal(middle.next, &last);
  assert_false(is_present(&first) || is_present(&middle) || is_present(&last));
}

TEST(one_construct_attaches_a_chain) {
  int values[3] = {1, 2, 3};
  struct list list = {0, values, 0};
  struct {
    struct list *list;
  } outer = {&list};
#pragma omp target map(outer.list, outer.list->values, outer.list->values[0 : 3])
  outer.list->values[2] *= 5;
  assert_int_equal(values[2], 15);
  assert_ptr_equal(outer.list, &list);
  assert_ptr_equal(list.values, values);
}

TEST(rows_of_a_jagged_array_are_attached) {
  int cells[4][3] = {{0}}, *table[4], **rows = table;
#pragma omp target enter data map(alloc : rows[0 : 4])
  for (int i = 0; i < 4; i++) {
    rows[i] = cells[3 - i];
#pragma omp target enter data map(to : rows[i][0 : 3])
  }
#pragma omp target
  for (int i = 0; i < 4; i++)
    rows[i][1] = i + 1;
  for (int i = 0; i < 4; i++) {
#pragma omp target exit data map(from : rows[i][0 : 3])
  }
#pragma omp target exit data map(from : rows[0 : 4])
  for (int i = 0; i < 4; i++) {
    assert_int_equal(cells[3 - i][1], i + 1);
    assert_ptr_equal(rows[i], cells[3 - i]);
  }
  assert_false(is_present(table));
}

TEST(a_pointer_to_unmapped_data_keeps_its_host_value) {
  int unmapped, *const targets[] = {&unmapped, NULL};
  for (int i = 0; i < 2; i++) {
    struct list list = {0, targets[i], 0};
    uintptr_t seen = 1;
#pragma omp target map(list.values[0 : 0]) map(from : seen)
    seen = (uintptr_t)list.values;
    assert_int_equal(seen, (uintptr_t)targets[i]);
  }
}

TEST(a_pointer_may_be_mapped_with_its_data) {
  int values[2] = {1, 2}, *pointer = values;
#pragma omp target map(pointer, pointer[0 : 2])
  pointer[1] += pointer[0];
  assert_int_equal(values[1], 3);
  assert_ptr_equal(pointer, values);
  assert_false(is_present((void *)&pointer));
}

int run_structs(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(members_keep_their_own_directions),
      cmocka_unit_test(a_partly_mapped_struct_keeps_its_alignment),
      cmocka_unit_test(the_hosts_pointer_survives_a_copy_back),
      cmocka_unit_test(host_and_device_pointers_survive_updates),
      cmocka_unit_test(a_pointer_is_attached_again_to_new_data),
      cmocka_unit_test(a_new_struct_is_attached_to_present_data),
      cmocka_unit_test(a_chain_of_pointers_is_attached_throughout),
      cmocka_unit_test(one_construct_attaches_a_chain),
      cmocka_unit_test(rows_of_a_jagged_array_are_attached),
      cmocka_unit_test(a_pointer_to_unmapped_data_keeps_its_host_value),
      cmocka_unit_test(a_pointer_may_be_mapped_with_its_data),
      cmocka_unit_test(new_data_is_attached_even_if_the_device_pointer_was_overwritten),
  };
  return cmocka_run_group_tests_name("structs", tests, set_up, NULL);
}
