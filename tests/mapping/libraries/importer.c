/* Tests that device code on the CPU device gets the device's version of what a shared library
 * defines, and not the host's. */
#include <omp.h>

#include "mapping/mapping.h"
#include "provider.h"

#pragma omp begin declare target
int in_program;
static int *second_prime = &table[1];
#pragma omp end declare target

TEST(a_kernel_uses_the_librarys_device_variable) {
  total = 100;
#pragma omp target
  total = 5;
  assert_int_equal(total, 100);
  assert_int_equal(total_in_own_region(), 5);
#pragma omp target update from(total)
  assert_int_equal(total, 5);
}

TEST(a_kernel_calls_the_librarys_device_function) {
  int (*volatile on_host)(void) = runs_on_host; /* without PIE, this makes a stub for it */
  int result = 0, was_on_host = 1;
  total = 7;
#pragma omp target update to(total)
#pragma omp target map(from : result, was_on_host)
  {
    result = add_to_total(1);
    was_on_host = runs_on_host();
  }
  assert_int_equal(result, 8);
  assert_int_equal(total, 7);
  assert_false(was_on_host);
  assert_true(on_host());
}

TEST(an_initialiser_points_to_the_librarys_device_variable) {
#pragma omp target
  *second_prime += 10;
  assert_int_equal(table[1], 3);
#pragma omp target update from(table)
  assert_int_equal(table[1], 13);
}

TEST(the_librarys_function_does_not_see_the_hosts_regions) {
  int sum = 0;
  omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
#pragma omp master
#pragma omp target map(sum)
  sum_in_teams(&sum);
  assert_int_equal(sum, 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_kernel_uses_the_librarys_device_variable),
      cmocka_unit_test(a_kernel_calls_the_librarys_device_function),
      cmocka_unit_test(an_initialiser_points_to_the_librarys_device_variable),
      cmocka_unit_test(the_librarys_function_does_not_see_the_hosts_regions),
  };
  return cmocka_run_group_tests_name("importer", tests, prove_device, NULL);
}
