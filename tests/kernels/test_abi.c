/* test_abi IMAGE: tests the CPU kernel ABI, with an image that does not use kernel.h. */
#include "harness.h"

struct by_hand {
  uint8_t term;
  uint32_t *out;
};

static void assert_error(ol_result_t error, ol_errc_t code, const char *words) {
  assert_int_equal(error ? error->Code : OL_ERRC_SUCCESS, code);
  assert_contains(error ? error->Details : NULL, words);
}

static void a_hand_written_kernel_runs(void **state) {
  (void)state;
  struct by_hand arguments = {3, allocate((1000 * 48 + 1) * sizeof(uint32_t))};
  LAUNCH("by_hand", line(1000, 48), arguments);
  for (int i = 0; i <= 1000 * 48; i++)
    assert_int_equal(arguments.out[i], i < 1000 * 48 ? 3 : 0);
}

static void its_limits_are_kept(void **state) {
  (void)state;
  ol_symbol_handle_t code = kernel("by_hand");
  struct by_hand arguments = {0};
  assert_error(try_launch(code, line(1, 49), &arguments, sizeof arguments), OL_ERRC_INVALID_SIZE,
               "limit of 48");
  assert_error(try_launch(code, line(1, 1), &arguments, 15), OL_ERRC_INVALID_ARGUMENT,
               "take 16 bytes");
  struct shape shape = line(1, 1);
  shape.group_memory = 256 * 1024 - 999;
  assert_error(try_launch(code, shape, &arguments, sizeof arguments), OL_ERRC_INVALID_SIZE,
               "group memory");
}

static void the_best_group_size_fits(void **state) {
  (void)state;
  static const size_t cases[][2] = {{0, 32}, {16, 32}, {64 * 1024, 3}, {256 * 1024 - 1000, 1}};
  size_t size = 0;
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    OK(olCalculateOptimalOccupancy(device, kernel("by_hand"), cases[i][0], &size));
    assert_int_equal(size, cases[i][1]);
  }
  assert_error(olCalculateOptimalOccupancy(device, kernel("by_hand"), 256 * 1024, &size),
               OL_ERRC_INVALID_SIZE, "exceed");
}

static void bad_descriptors_are_refused(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"cut_short", "cut short"},          {"endless", "cut short"},
      {"no_items", "to 0 work items"},     {"too_many_items", "to 1025 work items"},
      {"too_much_memory", "group memory"}, {"overlapping", "parameter 1"},
      {"blank", "not initialised"},
  };
  ol_symbol_handle_t found;
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    assert_error(olGetSymbol(program, cases[i][0], OL_SYMBOL_KIND_KERNEL, &found),
                 OL_ERRC_INVALID_BINARY, cases[i][1]);
  assert_error(olGetSymbol(program, "from_the_future", OL_SYMBOL_KIND_KERNEL, &found),
               OL_ERRC_UNSUPPORTED, "version 2 of the CPU kernel ABI");
}

static void a_function_without_a_descriptor_is_plain(void **state) {
  (void)state;
  uint32_t *calls = allocate(sizeof *calls);
  LAUNCH("plain", line(1, 1), calls);
  assert_int_equal(*calls, 1);
}

int main(int argc, char **argv) {
  if (argc != 2 || !choose_device(argv[1]))
    return 1;
  const struct CMUnitTest tests[] = {
      TEST(a_hand_written_kernel_runs),
      TEST(its_limits_are_kept),
      TEST(the_best_group_size_fits),
      TEST(bad_descriptors_are_refused),
      TEST(a_function_without_a_descriptor_is_plain),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
