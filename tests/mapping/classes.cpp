/* Tests the mapping of what C++ adds: lambdas, `this`, references and global constructors. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern "C" {
#include "mapping.h"
}

template <typename Body> static void offload(int count, Body body) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < count; i++)
    body(i);
}

template <typename Body> static void offload_private(Body body) {
#pragma omp target firstprivate(body)
  body(0);
}

TEST(a_lambdas_captures_refer_to_device_data) {
  int values[8] = {0}, *pointer = values, offset = 10, scale = 2;
#pragma omp target data map(values) map(to : offset)
  {
    offset = 0;
    offload(8, [pointer, &offset, scale](int i) { pointer[i] = offset * scale + i; });
    assert_int_equal(values[0], 0);
  }
  assert_counts_from(20, values, 8);
}

TEST(a_firstprivate_lambda_is_translated_and_the_host_copy_is_not) {
  int value = 1;
  auto add = [&value](int) { value += 10; };
#pragma omp target data map(value)
  {
    offload_private(add);
    add(0);
    add(0);
    assert_int_equal(value, 21);
  }
  assert_int_equal(value, 11);
}

TEST(a_pointer_that_a_lambda_refers_to_leads_to_device_data) {
  int values[4] = {0}, others[4] = {0}, *pointer = values;
  auto fill = [&](int first) {
    for (int i = 0; i < 4; i++)
      pointer[i] += first + i;
  };
#pragma omp target data map(values, others) map(to : fill)
  {
#pragma omp target
    fill(1);
    pointer = others;
#pragma omp target firstprivate(fill)
    fill(2);
    assert_int_equal(values[0] + others[0], 0);
  }
  assert_counts_from(1, values, 4);
  assert_counts_from(2, others, 4);
  pointer = values;
  memset(values, 0, sizeof values);
#pragma omp target map(pointer[0 : 4])
  fill(3);
  assert_counts_from(3, values, 4);
  assert_ptr_equal(pointer, values);
}

struct series {
  int first, *values;

  void fill() {
#pragma omp target map(from : values[0 : 4]) map(first)
    {
      for (int i = 0; i < 4; i++)
        values[i] = first + i;
      first = 0;
    }
  }

  void add_through_lambda() {
#pragma omp target data map(to : this[0 : 1]) map(values[0 : 4])
    offload(4, [this](int i) { values[i] += first; });
  }
};

TEST(members_are_mapped_through_this) {
  int values[4] = {0};
  series numbers = {5, values};
  numbers.fill();
  assert_counts_from(5, values, 4);
  assert_int_equal(numbers.first, 0);
  numbers.first = 100;
  numbers.add_through_lambda();
  assert_counts_from(105, values, 4);
  assert_ptr_equal(numbers.values, values);
  assert_false(is_present(&numbers) || is_present(values));
}

TEST(a_reference_maps_what_it_refers_to) {
  int value = 1, values[2] = {2, 3}, *pointer = values;
  int &same_value = value, *&same_pointer = pointer;
#pragma omp target map(same_value, same_pointer[0 : 2])
  same_value += same_pointer[1]++;
  assert_int_equal(value, 4);
  assert_int_equal(values[1], 4);
  assert_ptr_equal(pointer, values);
}

#pragma omp begin declare target
volatile int constructions;
struct probe {
  int place, order;
  probe() noexcept : place(current_place()), order(constructions + 1) { constructions = order; }
};
probe first_probe, second_probe;
#pragma omp end declare target

TEST(constructors_run_on_the_device_once_and_in_order) {
  int seen[4] = {0};
#pragma omp target map(from : seen)
  {
    seen[0] = first_probe.place;
    seen[1] = first_probe.order;
    seen[2] = second_probe.order;
    seen[3] = constructions;
  }
  assert_int_equal(seen[0], expected_place());
  assert_int_equal(seen[1], 1);
  assert_int_equal(seen[2], 2);
  assert_int_equal(seen[3], 2);
}

int run_classes(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_lambdas_captures_refer_to_device_data),
      cmocka_unit_test(a_firstprivate_lambda_is_translated_and_the_host_copy_is_not),
      cmocka_unit_test(a_pointer_that_a_lambda_refers_to_leads_to_device_data),
      cmocka_unit_test(members_are_mapped_through_this),
      cmocka_unit_test(a_reference_maps_what_it_refers_to),
      cmocka_unit_test(constructors_run_on_the_device_once_and_in_order),
  };
  return cmocka_run_group_tests_name("classes", tests, set_up, NULL);
}
