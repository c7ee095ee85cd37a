/* Compares our declarations of the driver API with NVIDIA's cuda.h. */
#include "doubles/cuda/api.h"
#include "support/test.h"

#include <cuda.h>
#include <dlfcn.h>
#include <stdbool.h>

#if CUDA_VERSION >= 12050
#define KNOWN_FUNCTIONS ALL_CUDA_FUNCTIONS
#else
#define KNOWN_FUNCTIONS(X) LT_CUDA_REQUIRED_FUNCTIONS(X) EXTRA_CUDA_FUNCTIONS(X)
#endif

static void check(bool holds, const char *name) {
  if (!holds)
    fail_msg("%s differs from NVIDIA's", name);
}

static void constants_have_the_same_values(void **state) {
  (void)state;
#define SAME_VALUE(name, value) check((long)(name) == (value), #name);
  LT_CUDA_CONSTANTS(SAME_VALUE)
  EXTRA_CUDA_CONSTANTS(SAME_VALUE)
}

static void functions_have_the_same_types(void **state) {
  (void)state;
#define SAME_TYPE(name, suffix, parameters) \
  check(__builtin_types_compatible_p(__typeof__(name), cu_result parameters), #name);
  KNOWN_FUNCTIONS(SAME_TYPE)
}

/* Two names are deliberately not the ones that every cuda.h chooses. CUDA 13 moved to a
 * cuEventElapsedTime_v2 that drivers before 12.8 lack; CUDA 12 has cuDeviceGetUuid_v2, but does
 * not choose it. */
static void check_symbol(const char *ours, const char *theirs) {
  bool is_deliberate =
      strcmp(theirs, "cuEventElapsedTime_v2") == 0 || strcmp(theirs, "cuDeviceGetUuid") == 0;
  check(is_deliberate || strcmp(ours, theirs) == 0, ours);
}

static void symbols_have_the_same_versions(void **state) {
  (void)state;
#define SPELLING(expanded) #expanded
#define SAME_SYMBOL(name, suffix, parameters) check_symbol(#name #suffix, SPELLING(name));
  KNOWN_FUNCTIONS(SAME_SYMBOL)
}

static void the_link_stub_exports_each_symbol(void **state) {
  (void)state;
  void *stub = dlopen(LINK_STUB, RTLD_NOW);
  if (!stub) {
    print_message("skipped: the toolkit has no stubs/libcuda.so\n");
    skip();
    return;
  }
#define EXPORTED(name, suffix, parameters) check(dlsym(stub, #name #suffix), #name #suffix);
  KNOWN_FUNCTIONS(EXPORTED)
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(constants_have_the_same_values),
      cmocka_unit_test(functions_have_the_same_types),
      cmocka_unit_test(symbols_have_the_same_versions),
      cmocka_unit_test(the_link_stub_exports_each_symbol),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
