/* Tests `declare target` variables and functions. */
#include "mapping.h"

int resident[4] = {1, 2, 3, 4}, *resident_pointer, linked[4], *host_only_pointer;
#pragma omp declare target to(resident, resident_pointer) link(linked)

int place_plus(int value) { return (int)current_place() + value; }
#pragma omp declare target to(place_plus) indirect

#pragma omp begin declare target
static void double_linked(void) { linked[1] *= 2; }
static void write_through_resident_pointer(int value) { resident_pointer[1] = value; }
#pragma omp end declare target

TEST(a_declared_variable_has_a_permanent_device_copy) {
  int seen = 0;
  resident[0] = 100;
#pragma omp target map(resident) map(from : seen)
  seen = resident[0]++;
  assert_int_equal(seen, 1);
  assert_int_equal(resident[0], 100);
#pragma omp target exit data map(delete : resident)
  assert_int_equal(device_int(resident), 2);

  resident[2] = 30;
#pragma omp target update to(resident[2 : 1])
#pragma omp target map(always, from : resident[3 : 1])
  resident[3] += resident[2];
#pragma omp target update from(resident[0 : 1])
  assert_memory_equal(resident, ((int[]){2, 2, 30, 34}), sizeof resident);
}

TEST(a_declared_pointer_is_attached) {
  int rows[2][2] = {{0}};
  for (int i = 0; i < 2; i++) {
    resident_pointer = rows[i];
#pragma omp target data map(resident_pointer[0 : 2])
#pragma omp target
    write_through_resident_pointer(i + 5);
#pragma omp target update from(resident_pointer)
    assert_ptr_equal(resident_pointer, rows[i]);
    assert_int_equal(rows[i][1], i + 5);
  }
  resident_pointer = NULL;
}

TEST(a_global_pointer_need_not_be_declared) {
  static int values[4];
  host_only_pointer = values;
#pragma omp target map(host_only_pointer[1 : 2])
  host_only_pointer[2] = 8;
  assert_int_equal(values[2], 8);
  assert_false(is_present((void *)&host_only_pointer));
}

TEST(a_linked_variable_is_present_only_while_it_is_mapped) {
  linked[1] = 3;
  assert_false(is_present(linked));
#pragma omp target map(linked)
  double_linked();
  assert_int_equal(linked[1], 6);
  assert_false(is_present(linked));
#pragma omp target data map(linked)
  {
#pragma omp target
    double_linked();
    assert_int_equal(linked[1], 6);
  }
  assert_int_equal(linked[1], 12);
}

TEST(a_pointer_to_an_indirect_function_calls_the_devices_version) {
  int (*volatile chosen)(int) = place_plus;
  int (*function)(int) = chosen, result = 0;
#pragma omp target map(from : result)
  result = function(40);
  assert_int_equal(result, 40 + expected_place());
}

/* Compilers map constants `tofrom`, although the host keeps them in read-only memory. */
TEST(constants_are_not_copied_back) {
  static const int primes[4] = {2, 3, 5, 7};
  static const struct {
    const char *name; /* puts the struct in memory that is read-only after relocation */
    int values[2];
  } record = {"name", {10, 20}};
  volatile int index = 1;
  int sum = 0;
#pragma omp target map(sum)
  sum = primes[index] + record.values[index];
#pragma omp target data map(primes)
#pragma omp target map(sum)
  sum += primes[index + 1];
  assert_int_equal(sum, 28);
}

int run_globals(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_declared_variable_has_a_permanent_device_copy),
      cmocka_unit_test(a_declared_pointer_is_attached),
      cmocka_unit_test(constants_are_not_copied_back),
      cmocka_unit_test(a_global_pointer_need_not_be_declared),
      cmocka_unit_test(a_linked_variable_is_present_only_while_it_is_mapped),
      cmocka_unit_test(a_pointer_to_an_indirect_function_calls_the_devices_version),
  };
  return cmocka_run_group_tests_name("globals", tests, set_up, NULL);
}
