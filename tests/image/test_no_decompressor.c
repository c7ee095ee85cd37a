/* Tests compressed fatbins when libzstd and liblz4 cannot be opened: both are empty files here. */
#include "image/checks.h"

static void check_missing(uint64_t packing, const char *message) {
  struct blob fatbin = make_fatbin();
  fatbin_add(&fatbin, FATBIN_CUBIN, 90, packing, make_plain_cubin(90));
  struct lt_image image = parse_one(fatbin.data, fatbin.size), plain;
  assert_error(lt_image_unpack(&image, &plain), LT_ERR_HOST_TOOL_NOT_FOUND, message);
}

TEST(only_unpacking_needs_the_library_and_it_names_the_package) {
  check_missing(FATBIN_ZSTD, "libzstd.so.1 (Debian's package libzstd1)");
  check_missing(FATBIN_LZ4, "liblz4.so.1 (Debian's package liblz4-1)");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(only_unpacking_needs_the_library_and_it_names_the_package),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
