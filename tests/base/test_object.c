/* Tests redirecting a library's calls and taking its destructors, however it was built. */
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/process/object.h"
#include "support/test.h"

static int no_process(void) { return -7; }

static void assert_calls_are_redirected(const char *path) {
  void *library = dlopen(path, RTLD_NOW);
  assert_non_null(library);
  void *address = dlsym(library, "ask_for_process");
  int (*ask_for_process)(void) = (int (*)(void))address;
  assert_int_equal(ask_for_process(), getpid());
  struct lt_object object = lt_object_at(address);
  lt_object_redirect_calls(&object, "getpid", (void (*)(void))no_process);
  assert_int_equal(ask_for_process(), no_process());
  dlclose(library);
}

static void calls_through_the_linkage_table_are_redirected(void **state) {
  (void)state;
  assert_calls_are_redirected(PLT_LIBRARY);
}

/* conda's libomp is built so. */
static void calls_of_a_library_without_that_table_are_redirected(void **state) {
  (void)state;
  assert_calls_are_redirected(NO_PLT_LIBRARY);
}

/* NVIDIA's driver has such a function, and no array of destructors. */
static void the_dt_fini_function_is_taken_with_the_destructors(void **state) {
  (void)state;
  dlclose(dlopen(PLT_LIBRARY, RTLD_NOW));
  assert_non_null(getenv("HAS_FINISHED"));
  unsetenv("HAS_FINISHED");
  void *library = dlopen(PLT_LIBRARY, RTLD_NOW);
  struct lt_object object = lt_object_at(dlsym(library, "ask_for_process"));
  lt_object_take_destructors(&object);
  dlclose(library);
  assert_null(getenv("HAS_FINISHED"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(calls_through_the_linkage_table_are_redirected),
      cmocka_unit_test(calls_of_a_library_without_that_table_are_redirected),
      cmocka_unit_test(the_dt_fini_function_is_taken_with_the_destructors),
  };
  return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
