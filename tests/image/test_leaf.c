/* Tests lt_x86_is_leaf with each way that x86-64 code can leave a function. */
#include "support/test.h"

#include "image/leaf.h"

#define IS_LEAF(code) lt_x86_is_leaf((const unsigned char *)(code), sizeof(code) - 1)

static void branches_within_the_function_do_not_count(void **state) {
  (void)state;
  assert_true(IS_LEAF("\x48\xff\x06\xc3"));         /* incq (%rsi) */
  assert_true(IS_LEAF("\xff\xcf\x75\xfc\xc3"));     /* dec %edi; jne to the start */
  assert_true(IS_LEAF("\xeb\x00\xc3"));             /* jmp to the ret */
  assert_true(IS_LEAF("\x0f\x84\0\0\0\0\x90\xc3")); /* je, in its long form */
}

static void calls_count(void **state) {
  (void)state;
  assert_false(IS_LEAF("\xe8\x10\0\0\0\xc3"));
  assert_false(IS_LEAF("\x41\xff\xd3\xc3"));       /* call *%r11 */
  assert_false(IS_LEAF("\xff\x15\x10\0\0\0\xc3")); /* through the GOT */
}

static void tail_calls_count(void **state) {
  (void)state;
  assert_false(IS_LEAF("\xe9\0\0\0\0")); /* to the next function */
  assert_false(IS_LEAF("\xe9\xfa\xff\xff\xff"));
  assert_false(IS_LEAF("\x0f\x85\0\x01\0\0\xc3"));
  assert_false(IS_LEAF("\xeb\xfd"));
  assert_false(IS_LEAF("\x74\x01\xc3"));
  assert_false(IS_LEAF("\xe3\x01\xc3")); /* jrcxz */
  assert_false(IS_LEAF("\xff\xe0"));     /* jmp *%rax */
}

static void a_symbol_without_a_size_says_nothing(void **state) {
  (void)state;
  assert_false(IS_LEAF(""));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(branches_within_the_function_do_not_count),
      cmocka_unit_test(calls_count),
      cmocka_unit_test(tail_calls_count),
      cmocka_unit_test(a_symbol_without_a_size_says_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
