// main FIRST SECOND: tests that a `declare target` variable is one variable on the device, although
// this program and the two libraries each have a definition of it in their images.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern "C" {
#include "mapping/mapping.h"
}

#include "variables.h"

static char **paths;
static void *handles[2];
static const Library *libraries[2];

static int open_libraries(void **) {
  for (int i = 0; i < 2; i++) {
    handles[i] = dlopen(paths[i], RTLD_NOW | RTLD_GLOBAL);
    assert_non_null(handles[i]);
    libraries[i] = static_cast<const Library *>(dlsym(handles[i], "library"));
  }
  setting = 7;
#pragma omp target update to(setting)
  return 0;
}

static int close_libraries(void **) {
  for (void *&handle : handles) {
    if (handle)
      dlclose(handle);
    handle = nullptr;
  }
  return 0;
}

static int fetch_setting() {
#pragma omp target update from(setting)
  return setting;
}

TEST(kernels_of_every_library_see_updates_and_each_others_results) {
  assert_int_equal(libraries[0]->add_to_setting(1), 8);
  assert_int_equal(libraries[1]->add_to_setting(1), 9);
#pragma omp target
  setting *= primes[0];
  assert_int_equal(libraries[1]->add_to_setting(1), 19);
  assert_int_equal(setting, 7);
  assert_int_equal(fetch_setting(), 19);
}

TEST(concurrent_kernels_lose_no_update) {
#pragma omp parallel for num_threads(4) schedule(static, 1)
  for (int i = 0; i < 40; i++)
    libraries[i % 2]->add_to_setting(1);
  assert_int_equal(fetch_setting(), 47);
}

TEST(a_link_variable_is_mapped_for_every_library) {
  linked[1] = 10;
#pragma omp target data map(linked)
  {
    assert_int_equal(libraries[0]->add_to_linked(0), 12);
    assert_int_equal(libraries[1]->add_to_linked(1), 15);
  }
  assert_int_equal(libraries[0]->add_to_linked(2), 20);
}

TEST(the_value_outlives_the_library_that_used_it_last) {
  libraries[1]->add_to_setting(1);
  dlclose(handles[1]);
  handles[1] = nullptr;
  assert_int_equal(libraries[0]->add_to_setting(1), 9);
  close_libraries(nullptr);
  assert_int_equal(fetch_setting(), 9);
}

TEST(an_attached_pointer_leads_to_the_one_variable) {
  Holder holder = {&setting};
#pragma omp target data map(to : holder, holder.pointer[0 : 1])
  {
    assert_int_equal(libraries[0]->add_through(&holder, nullptr), 8);
    assert_int_equal(libraries[1]->add_through(&holder, nullptr), 9);
  }
}

TEST(an_object_is_destroyed_once) {
  static int destructions;
#pragma omp target data map(destructions)
  {
    libraries[0]->own(static_cast<int *>(on_device(&destructions)));
    libraries[1]->own(nullptr);
    libraries[0]->own(nullptr);
    close_libraries(nullptr);
  }
  assert_int_equal(destructions, 1);
}

TEST(an_address_that_the_program_has_taken_stays_valid) {
  int *address = static_cast<int *>(on_device(&setting)), value = 0;
  assert_int_equal(libraries[1]->add_through(nullptr, address), 8);
  assert_int_equal(libraries[0]->add_to_setting(1), 9);
  omp_target_memcpy(&value, address, sizeof value, 0, 0, omp_get_initial_device(),
                    omp_get_default_device());
  assert_int_equal(value, 9);
}

#ifdef IS_REPAIRED // clang alone does not tell the runtime of such a variable
TEST(an_inline_function_has_one_static_variable) {
  int first = libraries[0]->take_ticket();
  assert_int_equal(libraries[1]->take_ticket(), first + 1);
  assert_int_equal(libraries[0]->take_ticket(), first + 2);
}
#endif

#define LIBRARY_TEST(name) cmocka_unit_test_setup_teardown(name, open_libraries, close_libraries)

int main(int, char **argv) {
  paths = argv + 1;
  const struct CMUnitTest tests[] = {
      LIBRARY_TEST(kernels_of_every_library_see_updates_and_each_others_results),
      LIBRARY_TEST(concurrent_kernels_lose_no_update),
      LIBRARY_TEST(a_link_variable_is_mapped_for_every_library),
      LIBRARY_TEST(the_value_outlives_the_library_that_used_it_last),
      LIBRARY_TEST(an_attached_pointer_leads_to_the_one_variable),
      LIBRARY_TEST(an_object_is_destroyed_once),
#ifdef IS_REPAIRED
      LIBRARY_TEST(an_inline_function_has_one_static_variable),
#endif
      LIBRARY_TEST(an_address_that_the_program_has_taken_stays_valid),
  };
  return cmocka_run_group_tests_name("libraries", tests, prove_device, nullptr);
}
