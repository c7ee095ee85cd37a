/* Tests the parsing of LIGHTER_DEVICES, and which devices it selects in what order. */
#include "support/test.h"

#include "core/device/selector.h"

/* Checks which devices `text` selects on a machine with four NVIDIA GPUs and two CPU devices. */
static void assert_selects(const char *text, unsigned rank, const char *expected) {
  struct lt_selector selector;
  struct lt_text order = {0};
  assert_null(lt_selector_parse(text, rank, &selector));
  for (size_t i = 0; i < selector.count; i++) {
    unsigned platform = selector.terms[i].platform;
    const struct lt_vendor *vendor = lt_vendor_at(platform);
    unsigned count = vendor->family == LT_FAMILY_NVIDIA ? 4
                     : vendor->family == LT_FAMILY_CPU  ? 2
                                                        : 0;
    for (unsigned device = 0; device < count; device++)
      if (lt_selector_find_term(&selector, platform, device, count) == &selector.terms[i]) {
        assert_true(lt_selector_admits_platform(&selector, platform));
        lt_text_add(&order, "%s%s:%u", order.length ? " " : "", vendor->backend->name, device);
      }
  }
  assert_string_equal(lt_text_get(&order), expected);
  lt_text_free(&order);
}

static void terms_choose_and_order(void **state) {
  (void)state;
  assert_selects(NULL, 0, "cuda:0 cuda:1 cuda:2 cuda:3 cpu:0 cpu:1");
  assert_selects("cpu,cuda:2", 0, "cpu:0 cpu:1 cuda:2");
  assert_selects("cuda:3,cpu:1,cuda", 0, "cuda:3 cpu:1 cuda:0 cuda:1 cuda:2");
  assert_selects("cuda:1,cuda:1", 0, "cuda:1");
  assert_selects("cuda:9", 0, "");
  assert_selects("hsa", 0, "");
}

static void exclusions_win_in_any_position(void **state) {
  (void)state;
  assert_selects("!cuda", 0, "cpu:0 cpu:1");
  assert_selects("!hsa,!cpu", 0, "cuda:0 cuda:1 cuda:2 cuda:3");
  assert_selects("cuda,!cuda:1", 0, "cuda:0 cuda:2 cuda:3");
  assert_selects("!cuda:0,cuda:0,cpu:0", 0, "cpu:0");
  struct lt_selector selector;
  assert_null(lt_selector_parse("!cuda", 0, &selector));
  assert_false(lt_selector_admits_platform(&selector, 0));
}

static void ranks_get_devices_round_robin(void **state) {
  (void)state;
  assert_selects("cuda:rank", 2, "cuda:2");
  assert_selects("cuda:rank", 5, "cuda:1");
}

static void case_spaces_and_separators_may_vary(void **state) {
  (void)state;
  assert_selects("  CUDA : 0x2 , Cpu:1;\r\n", 0, "cuda:2 cpu:1");
  assert_selects("cuda:Rank ! cpu", 1, "cuda:1");
  assert_selects("cuda:3,1,cpu:0", 0, "cuda:3 cuda:1 cpu:0");
}

static void a_syntax_error_says_what_was_expected(void **state) {
  (void)state;
  static const char *const cases[][2] = {{"gpu", "expected cuda, hsa or cpu at \"gpu\""},
                                         {"cuda:", "expected a device number"},
                                         {"cuda:-1", "at \"-1\""},
                                         {"cuda:64", "below 64"},
                                         {"cuda:1x", "at \"1x\""},
                                         {"1", "expected cuda, hsa or cpu"},
                                         {"cpu,!", "expected cuda, hsa or cpu"}};
  for (size_t i = 0; i < LT_COUNT(cases); i++) {
    struct lt_selector selector;
    lt_status error = lt_selector_parse(cases[i][0], 0, &selector);
    assert_contains(error ? error->text : NULL, cases[i][1]);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(terms_choose_and_order),
      cmocka_unit_test(exclusions_win_in_any_position),
      cmocka_unit_test(ranks_get_devices_round_robin),
      cmocka_unit_test(case_spaces_and_separators_may_vary),
      cmocka_unit_test(a_syntax_error_says_what_was_expected),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
