/* Checks that the results of AMD's libm are close to the exact ones. That library uses instructions
 * that C code cannot reach. */
#include <float.h>
#include <math.h>
#include <stdio.h>

#include "harness.h"
#include "operands.h"

enum { ITEMS = 1500 };

#define FUNCTION(name, tolerance, arguments)                     \
  static long double host_##name(long double a, long double b) { \
    (void)b;                                                     \
    return name##l arguments;                                    \
  }
#include "libm.def"

static struct function {
  const char *kernel;
  long double (*on_host)(long double a, long double b);
  int tolerance;
  bool is_single;
} functions[] = {
#define FUNCTION(name, tolerance, arguments) \
  {#name "_f32", host_##name, tolerance, true}, {#name "_f64", host_##name, tolerance, false},
#include "libm.def"
};

static double value_of(uint64_t word, bool is_single) {
  const union {
    uint64_t word;
    float single;
    double wide;
  } as = {word};
  return is_single ? as.single : as.wide;
}

static bool is_close(const struct function *function, double got, long double exact) {
  double rounded = function->is_single ? (float)exact : (double)exact;
  if (!isfinite(rounded) || !isfinite(got))
    return got == rounded || (isnan(got) && isnan(rounded));
  double size = fmax(fabs(rounded), function->is_single ? FLT_MIN : DBL_MIN);
  double unit = ldexp(function->is_single ? FLT_EPSILON : DBL_EPSILON, ilogb(size));
  return fabs(got - rounded) <= function->tolerance * unit;
}

static void run_function(void **state) {
  const struct function *function = *state;
  uint64_t seed = 1;
  for (size_t i = 0; i < (size_t)2 * ITEMS; i++)
    memory.in[i] = random_operand(&seed, layout_of(function->is_single ? "f32" : "f64"));
  finish((struct launch){.kernel = function->kernel, .grid = {ITEMS}, .group = {GROUP_SIZE}});
  for (size_t i = 0; i < ITEMS; i++) {
    double a = value_of(memory.in[2 * i], function->is_single);
    double b = value_of(memory.in[2 * i + 1], function->is_single);
    double got = value_of(memory.out[i], false);
    if (!is_close(function, got, function->on_host(a, b)))
      fail_msg("%s(%a, %a) is %a, not %a", function->kernel, a, b, got,
               (double)function->on_host(a, b));
  }
}

int main(int count, char **arguments) {
  load_code_object(count, arguments);
  struct CMUnitTest tests[sizeof functions / sizeof *functions];
  for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
    tests[i] = (struct CMUnitTest){
        .name = functions[i].kernel, .test_func = run_function, .initial_state = &functions[i]};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
