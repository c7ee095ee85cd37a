/* Tests user-defined mappers (`declare mapper`). */
#include <sys/wait.h>
#include <unistd.h>

#include "mapping.h"

struct vector {
  int length;
  int *values;
};
#pragma omp declare mapper(struct vector v) map(v.length, v.values[0 : v.length])

struct matrix {
  int height;
  struct vector *rows;
};
#pragma omp declare mapper(struct matrix m) map(m.height, m.rows[0 : m.height])

struct job {
  int unmapped, in, out;
};
#pragma omp declare mapper(run : struct job j) map(to : j.in) map(from : j.out)

TEST(a_mapper_maps_what_a_struct_points_to) {
  int values[3] = {1, 2, 3};
  struct vector vector = {3, values};
#pragma omp target
  for (int i = 0; i < vector.length; i++)
    vector.values[i] += 10;
  assert_counts_from(11, values, 3);
  assert_ptr_equal(vector.values, values);
  assert_false(is_present(&vector) || is_present(values));
}

TEST(a_mapper_may_leave_out_the_first_member) {
  struct job one = {1, 2, 0}, many[3] = {{1, 3, 0}, {1, 4, 0}, {1, 5, 0}};
#pragma omp target map(mapper(run), tofrom : one, many[1 : 2])
  {
    one.out = one.in * 2;
    for (int i = 1; i < 3; i++)
      many[i].out = many[i].in-- * 2;
  }
  assert_memory_equal(&one, ((int[]){1, 2, 4}), sizeof one);
  assert_memory_equal(many, ((int[]){1, 3, 0, 1, 4, 8, 1, 5, 10}), sizeof many);
  assert_false(is_present(&one.in) || is_present(&many[1].in));
}

TEST(a_strided_update_applies_the_mapper) {
  SKIP_UNLESS(__clang_major__ >= 22, "this compiler passes such an update as a contiguous one");
  int values[4] = {0};
  struct vector vectors[4];
  for (int i = 0; i < 4; i++)
    vectors[i] = (struct vector){1, &values[i]};
#pragma omp target data map(to : vectors)
  {
    count_from(1, values, 4);
#pragma omp target update to(vectors[1 : 2 : 2])
    count_from(10, values, 4);
#pragma omp target update from(vectors)
  }
  assert_memory_equal(values, ((int[]){0, 2, 0, 4}), sizeof values);
}

TEST(mappers_nest) {
  int cells[2][2] = {{1, 2}, {3, 4}};
  struct vector rows[2] = {{2, cells[1]}, {2, cells[0]}};
  struct matrix matrix = {2, rows};
#pragma omp target map(matrix)
  for (int i = 0; i < matrix.height; i++)
    matrix.rows[i].values[1] += 10 * matrix.rows[i].values[0];
  assert_memory_equal(cells, ((int[]){1, 12, 3, 34}), sizeof cells);
  assert_ptr_equal(matrix.rows, rows);
  assert_ptr_equal(rows[0].values, cells[1]);
  assert_false(is_present(&matrix) || is_present(rows) || is_present(cells));
}

TEST(an_implicit_map_skips_absent_elements) {
  int values[4] = {0}, later = 0;
  struct vector vectors[5] = {
      {1, values}, {1, values + 1}, {1, values + 2}, {1, values + 3}, {-1, values}};
  struct vector *middle = vectors + 1;
  uintptr_t first = 0;
#pragma omp target data map(middle[0 : 2])
  {
#pragma omp target map(from : first)
    {
      vectors[2].values[0] = 5;
      first = (uintptr_t)&vectors[1];
    }
    assert_int_equal(first, (uintptr_t)on_device(middle));
    assert_int_equal(values[2], 0);
  }
  assert_memory_equal(values, ((int[]){0, 0, 5, 0}), sizeof values);

  /* The mapper still applies to the elements that are present. */
  vectors[2] = (struct vector){0, NULL};
#pragma omp target data map(to : middle[0 : 2])
  {
    vectors[2] = (struct vector){1, &later};
#pragma omp target
    vectors[2].values[0] = 6;
    assert_int_equal(later, 6);
  }
  assert_false(is_present(middle) || is_present(values + 1) || is_present(&later));
}

TEST(an_implicit_map_skips_absent_members) {
  struct vector vector = {-1, (int *)&vector};
#pragma omp target data map(vector.length)
  {
#pragma omp target
    vector.length = 3;
    assert_int_equal(vector.length, -1);
  }
  assert_int_equal(vector.length, 3);
}

TEST(an_update_goes_through_the_mapper) {
  int values[2] = {1, 2};
  struct vector vector = {2, values};
#pragma omp target data map(to : vector)
  {
    values[1] = 20;
#pragma omp target update to(vector)
#pragma omp target
    vector.values[0] += vector.values[1];
    assert_int_equal(values[0], 1);
#pragma omp target update from(vector)
  }
  assert_int_equal(values[0], 21);
}

TEST(an_empty_vector_has_a_null_pointer_on_the_device) {
  struct vector empty = {0, NULL};
  uintptr_t seen = 1;
#pragma omp target map(empty) map(from : seen)
  seen = (uintptr_t)empty.values;
  assert_int_equal(seen, 0);
}

TEST(always_applies_to_each_clause_of_a_mapper) {
  int values[2] = {1, 2};
  struct vector vector = {2, values};
#pragma omp target data map(to : vector)
  {
    values[1] = 20;
#pragma omp target map(always, tofrom : vector)
    vector.values[0] += vector.values[1];
  }
  assert_int_equal(values[0], 21);
}

TEST(delete_applies_to_each_clause_of_a_mapper) {
  static int values[3];
  static struct vector one = {1, values}, many[2] = {{1, values + 1}, {1, values + 2}};
  for (int i = 0; i < 3; i++) {
#pragma omp target enter data map(to : one, many[0 : 2])
  }
#pragma omp target exit data map(delete : one, many[0 : 2])
  assert_false(is_present(&one) || is_present(many));
  for (int i = 0; i < 3; i++)
    assert_false(is_present(&values[i]));
}

TEST(ompx_hold_applies_to_each_clause_of_a_mapper) {
  static int value;
  static struct vector vector = {1, &value};
  bool was_held = false;
#pragma omp target data map(ompx_hold, to : vector)
  {
#pragma omp target exit data map(release : vector)
    was_held = is_present(&vector) && is_present(&value);
  }
  assert_true(was_held);
  assert_false(is_present(&vector) || is_present(&value));
}

TEST(present_applies_to_a_struct_with_a_mapper) {
  SKIP_UNLESS(test_device_is("cpu"), "a child process cannot use its parent's GPU");
  int value = 0, status = 0;
  struct vector absent = {1, &value};
  fflush(NULL);
  pid_t child = fork();
  if (child == 0) {
#pragma omp target enter data map(present, to : absent)
    _exit(EXIT_SUCCESS);
  }
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_true(WIFEXITED(status));
  assert_int_equal(WEXITSTATUS(status), EXIT_FAILURE);
}

/* These are more items than the 16-bit MEMBER_OF field can number, and too many for a quadratic
 * algorithm. */
TEST(a_hundred_thousand_structs_are_mapped) {
  enum { COUNT = 100000 };
  static int values[COUNT];
  static struct vector vectors[COUNT];
  count_from(0, values, COUNT);
  for (int i = 0; i < COUNT; i++)
    vectors[i] = (struct vector){1, &values[i]};
#pragma omp target teams distribute parallel for map(vectors[0 : COUNT])
  for (int i = 0; i < COUNT; i++)
    vectors[i].values[0] += vectors[i].length;
  assert_counts_from(1, values, COUNT);
  for (int i = 0; i < COUNT; i++) {
    assert_ptr_equal(vectors[i].values, &values[i]);
    assert_false(is_present(&values[i]));
  }
}

int run_mappers(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_mapper_maps_what_a_struct_points_to),
      cmocka_unit_test(a_mapper_may_leave_out_the_first_member),
      cmocka_unit_test(mappers_nest),
      cmocka_unit_test(an_update_goes_through_the_mapper),
      cmocka_unit_test(an_empty_vector_has_a_null_pointer_on_the_device),
      cmocka_unit_test(always_applies_to_each_clause_of_a_mapper),
      cmocka_unit_test(delete_applies_to_each_clause_of_a_mapper),
      cmocka_unit_test(ompx_hold_applies_to_each_clause_of_a_mapper),
      cmocka_unit_test(present_applies_to_a_struct_with_a_mapper),
      cmocka_unit_test(a_hundred_thousand_structs_are_mapped),
      cmocka_unit_test(an_implicit_map_skips_absent_elements),
      cmocka_unit_test(an_implicit_map_skips_absent_members),
      cmocka_unit_test(a_strided_update_applies_the_mapper),
  };
  return cmocka_run_group_tests_name("mappers", tests, set_up, NULL);
}
