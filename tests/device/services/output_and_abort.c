/* Tests printing, and the ways in which a kernel exits or aborts the program. Each scenario runs in
 * a child process. */
#undef NDEBUG
#include <assert.h>
#include <math.h>

#include "device/device.h"
#include "support/process.h"

static void print(void) {
  puts("before");
#pragma omp target
  {
    printf("%d %5.2f %s %c %lx %-3u|%%\n", -3, 2.5, "text", 'x', 1L << 40, 7u);
    puts("a line");
    printf("%*d|%.*s|%.*f\n", -3, 1, 2, "text", -1, 0.5);
  }
  puts("after");
}

static void print_from_all(void) {
#pragma omp target teams distribute parallel for num_teams(2)
  for (int i = 0; i < 200; i++)
    printf("<%03d>\n", i);
}

#define EIGHT(x) (x), (x) + 1, (x) + 2, (x) + 3, (x) + 4, (x) + 5, (x) + 6, (x) + 7
#define EIGHT_FORMATS "%d%d%d%d%d%d%d%d"

/* Prints each conversion and what printf returns for it, on the device or on the host. */
static void print_conversions_on(bool is_on_device) {
  char reals[][8] = {"%f", "%.0F", "%#.0e", "%+12E", "%g", "%#G", "%.17g", "%.1g", "%a", "%.2A"};
  double values[] = {0,         -0.5,           9.5,          99.9999996, 1e5,
                     1234567.5, 0.000099999996, 9.9999999e20, INFINITY};
#pragma omp target if (is_on_device)
  {
    for (size_t i = 0; i < sizeof reals / sizeof *reals; i++)
      for (size_t j = 0; j < sizeof values / sizeof *values; j++)
        printf(" %d\n", printf(reals[i], values[j]));
    printf(" %d\n", printf("%zu %td %jx %d", SIZE_MAX, (ptrdiff_t)-2, (uintmax_t)1 << 40, 5));
    printf(" %d\n", printf("%hhd %hu %#o %#x % .3d %.0d", 200, 70000, 8, 255, 7, 0));
    printf(" %d\n", printf("%*s|%.2s|%3c|%%|%p %p", -6, "ab", "text", 'x', NULL, (void *)256));
    printf(" %d\n", printf(EIGHT_FORMATS EIGHT_FORMATS EIGHT_FORMATS EIGHT_FORMATS EIGHT_FORMATS,
                           EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24), EIGHT(32)));
  }
}

static void print_conversions(void) { print_conversions_on(true); }
static void print_conversions_on_host(void) { print_conversions_on(false); }

static void print_unsupported(void) {
#pragma omp target
  printf("%ls\n", L"wide");
}

static void fail_assertion(void) {
#pragma omp target teams distribute parallel for num_teams(3) thread_limit(64)
  for (int i = 0; i < 192; i++) {
    if (i == 130)
      printf("before the abort\n");
    assert(i != 130);
  }
}

static void fail_everywhere(void) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 500; i++)
    assert(i < 0);
}

static void trap(void) {
#pragma omp target
  __builtin_trap();
}

static void call_exit(void) {
#pragma omp target
  exit(42);
}

static void call_exit_deferred(void) {
#pragma omp target nowait
  exit(43);
#pragma omp taskwait
}

static void report_error(void) {
#pragma omp target
  {
#pragma omp error at(execution) severity(warning) message("careful")
#pragma omp error at(execution) severity(fatal) message("enough")
  }
}

static void share_large_local(void) {
  char large[100000];
#pragma omp parallel
  opaque(large);
}

static void exhaust_heap(void) {
#pragma omp target parallel num_threads(2)
  share_large_local();
}

#define SCENARIOS(X)           \
  X(print)                     \
  X(print_from_all)            \
  X(print_conversions)         \
  X(print_conversions_on_host) \
  X(print_unsupported)         \
  X(fail_assertion)            \
  X(fail_everywhere) X(trap) X(call_exit) X(call_exit_deferred) X(report_error) X(exhaust_heap)

static void call_scenario(const char *name) {
#define CALL(function)              \
  if (strcmp(name, #function) == 0) \
    function();
  SCENARIOS(CALL)
}

static const struct process *run_scenario(const char *name, const char *setting) {
  static char scenario[64];
  snprintf(scenario, sizeof scenario, "TEST_SCENARIO=%s", name);
  return process_run(STRINGS("/proc/self/exe"), STRINGS(scenario, setting));
}

/* Runs a scenario that must fail, and returns its message. The message names the kernel, whose name
 * includes the scenario's. */
static const char *failure_of(const char *name, const char *setting) {
  const struct process *process = run_scenario(name, setting);
  assert_contains(process->err, "the kernel \"__omp_offloading_");
  assert_contains(process->err, name);
  assert_int_equal(process->status, 1);
  return process->err;
}

TEST(output_comes_in_order_with_the_hosts) {
  assert_string_equal(
      run_scenario("print", NULL)->out,
      "before\n-3  2.50 text x 10000000000 7  |%\na line\n1  |te|0.500000\nafter\n");
}

TEST(each_threads_line_is_whole) {
  const char *out = run_scenario("print_from_all", NULL)->out;
  assert_int_equal(strlen(out), 200 * 6);
  for (int i = 0; i < 200; i++) {
    char line[8];
    snprintf(line, sizeof line, "<%03d>\n", i);
    assert_contains(out, line);
  }
}

TEST(conversions_and_their_lengths_are_the_hosts) {
  char *expected = strdup(run_scenario("print_conversions_on_host", NULL)->out);
  assert_contains(expected, "18446744073709551615 -2 10000000000 5 37\n");
  assert_string_equal(run_scenario("print_conversions", NULL)->out, expected);
  free(expected);
}

TEST(an_unsupported_conversion_is_an_error) {
  assert_contains(failure_of("print_unsupported", NULL), "the conversion \"%ls\"");
}

TEST(a_failed_assertion_says_where) {
  const char *message = failure_of("fail_assertion", NULL);
  assert_contains(message, "team 2, thread 2: ");
  assert_contains(message, "output_and_abort.c:");
  assert_contains(message, "assertion `i != 130' failed");
  assert_string_equal(run_scenario("fail_assertion", NULL)->out, "before the abort\n");
  assert_contains(failure_of("fail_everywhere", NULL), "assertion `i < 0' failed");
}

TEST(a_trap_names_its_kernel) { assert_contains(failure_of("trap", NULL), "failed: "); }

TEST(exit_sets_the_programs_status) {
  assert_int_equal(run_scenario("call_exit", NULL)->status, 42);
  assert_int_equal(run_scenario("call_exit_deferred", NULL)->status, 43);
}

TEST(the_error_directive_warns_and_stops) {
  assert_contains(failure_of("report_error", NULL), "error directive: enough");
  assert_contains(run_scenario("report_error", NULL)->out, "careful");
}

TEST(a_full_heap_names_the_setting) {
  assert_contains(failure_of("exhaust_heap", "LIBOMPTARGET_HEAP_SIZE=64K"),
                  "no room for 100032 more; LIBOMPTARGET_HEAP_SIZE");
  assert_int_equal(run_scenario("exhaust_heap", NULL)->status, 0);
}

/* This is its program's first group, so a child process runs its scenario and nothing else. */
int run_output_and_abort(void) {
  const char *scenario = getenv("TEST_SCENARIO");
  if (scenario) {
    call_scenario(scenario);
    exit(0);
  }
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(output_comes_in_order_with_the_hosts),
      cmocka_unit_test(each_threads_line_is_whole),
      cmocka_unit_test(conversions_and_their_lengths_are_the_hosts),
      cmocka_unit_test(an_unsupported_conversion_is_an_error),
      cmocka_unit_test(a_failed_assertion_says_where),
      cmocka_unit_test(a_trap_names_its_kernel),
      cmocka_unit_test(exit_sets_the_programs_status),
      cmocka_unit_test(the_error_directive_warns_and_stops),
      cmocka_unit_test(a_full_heap_names_the_setting),
  };
  return cmocka_run_group_tests_name("output_and_abort", tests, prove_device, NULL);
}
