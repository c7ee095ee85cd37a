/* Checks that compiled C computes the same bits on the interpreter as on the host. */
#include <inttypes.h>
#include <stdio.h>

#include "cases.h"
#include "harness.h"
#include "operands.h"

/* Without flat scratch, clang 22 puts a variable-length array at 64 times its proper offset. */
enum { ITEMS = 4001, UNIFORM_ITEMS = 300, STACK = 32768 };

struct test_case {
  const char *name, *result, *operands;
  uint64_t (*compute)(const uint64_t *words);
  bool is_integer;
};

static struct test_case cases[] = {
#define CASE(name, R, T, ...) {#name, #R, #T, compute_##name, false},
#define INTEGER_CASE(name, R, T, ...) {#name, #R, #T, compute_##name, true},
#include "cases.def"
};

/* Makes all NaNs alike. */
static uint64_t canonical(uint64_t word, struct layout layout) {
  for (unsigned at = 0; layout.fraction && at < 64; at += layout.width)
    if ((word >> at & ones(layout.width - 1)) > ones(layout.width - 1) - ones(layout.fraction))
      word |= ones(layout.width) << at;
  return word;
}

static void compare(const struct test_case *test, const char *kernel, uint32_t items,
                    uint16_t group) {
  struct layout layout = layout_of(test->result);
  memset(memory.out, 0xaa, (items + 1) * sizeof *memory.out);
  finish((struct launch){.kernel = kernel, .grid = {items}, .group = {group}, .stack = STACK});
  assert_int_equal(memory.out[items], 0xaaaaaaaaaaaaaaaa);
  for (size_t i = 0; i < items; i++) {
    const uint64_t *in = memory.in + 3 * i;
    if (canonical(memory.out[i], layout) != canonical(test->compute(in), layout))
      fail_msg("%s(%#" PRIx64 ", %#" PRIx64 ", %#" PRIx64 ") is %#" PRIx64 ", not %#" PRIx64,
               kernel, in[0], in[1], in[2], memory.out[i], test->compute(in));
  }
}

static void run_case(void **state) {
  const struct test_case *test = *state;
  uint64_t seed = 1;
  for (size_t i = 0; i < 3 * ITEMS; i++)
    memory.in[i] = random_operand(&seed, layout_of(test->operands));
  compare(test, test->name, ITEMS, GROUP_SIZE);
  if (test->is_integer) {
    char name[64];
    snprintf(name, sizeof name, "%s_uniform", test->name);
    compare(test, name, UNIFORM_ITEMS, 1);
  }
}

int main(int count, char **arguments) {
  load_code_object(count, arguments);
  struct CMUnitTest tests[sizeof cases / sizeof *cases];
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    tests[i] = (struct CMUnitTest){
        .name = cases[i].name, .test_func = run_case, .initial_state = &cases[i]};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
