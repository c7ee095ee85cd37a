/* Tests OpenMP when any one of Lighter's calls to a driver or to the host fails. Usage: omp_faults
 * LIBRARY, where LIBRARY is built from work.c. */
#include <dlfcn.h>
#include <stdlib.h>

#include "support/test.h"
#include "trust/flat.h"
#include "trust/sweep.h"

static const char *library_path;
static bool has_driver, is_simulated;

static void open_run_and_close(void) {
  void *library = dlopen(library_path, RTLD_NOW);
  if (!library)
    sweep_fail("%s", dlerror());
  ((void (*)(void))dlsym(library, "omp_work"))();
  SWEEP_CHECK(!dlclose(library));
}

static const struct workload constructs = {"constructs", open_run_and_close, .may_stop = true};

/* Leaks are looked for only where a run can survive. With the pools turned off, a leaked block
 * shows as a leaked allocation. */
static void sweep(void **state) {
  struct fault fault = *(struct fault *)*state;
  SKIP_UNLESS(has_driver || fault.kind == FAULT_HOST, "the CPU device has no driver");
  unsetenv("LIGHTER_POOL_LIMIT");
  if (fault.kind != FAULT_DRIVER_FULL) /* which differs only in that an allocation is retried */
    sweep_cold(&constructs, fault);
  setenv("LIGHTER_POOL_LIMIT", "off", 1);
  if (!fault.persists && fault.kind != FAULT_DRIVER)
    sweep_warm(&constructs, fault);
}

/* This case runs last, since it starts the driver in this process. */
static void constructs_and_routines_leave_nothing_behind(void **state) {
  (void)state;
  unsetenv("LIGHTER_POOL_LIMIT");
  intercept_start();
  void *library = dlopen(library_path, RTLD_NOW);
  assert_non_null(library);
  check_flat((struct cycles){(void (*)(int))dlsym(library, "omp_cycle"), .warm_up = 100,
                             .has_driver = has_driver, .is_slow = is_simulated});
}

#define SWEEP(name, ...)                                           \
  {                                                                \
    #name, sweep, .initial_state = &(struct fault) { __VA_ARGS__ } \
  }

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      SWEEP(the_host_fails_any_one_call, .kind = FAULT_HOST),
      SWEEP(the_host_fails_from_any_call_on, .kind = FAULT_HOST, .persists = true),
      SWEEP(the_driver_fails_any_one_call, .kind = FAULT_DRIVER),
      SWEEP(the_driver_fails_from_any_call_on, .kind = FAULT_DRIVER, .persists = true),
      SWEEP(the_driver_is_full_for_any_one_call, .kind = FAULT_DRIVER_FULL),
      cmocka_unit_test(constructs_and_routines_leave_nothing_behind),
  };
  const char *device = getenv("TEST_DEVICE");
  if (argc != 2 || !device)
    return 2;
  library_path = argv[1];
  has_driver = strcmp(device, "cpu") != 0;
  is_simulated = !strcmp(device, "amd");
  setenv("KMP_BLOCKTIME", "0", 1); /* each of some hundred processes starts libomp's threads */
  setenv("LIBOMP_NUM_HIDDEN_HELPER_THREADS", "2", 1);
  return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
