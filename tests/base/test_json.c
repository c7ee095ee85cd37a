/* Tests the JSON writer: the escaping of strings, and the commas between values. */
#include "support/test.h"

#include "base/json.h"

static void strings_are_escaped(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"", "\"\""},
      {"a\"b\\c", "\"a\\\"b\\\\c\""},
      {"\n\x1b", "\"\\u000a\\u001b\""},
      {"é€😀", "\"é€😀\""},
      {"caf\xe9", "\"caf\\ufffd\""},                            /* Latin-1 */
      {"\xe2\x82", "\"\\ufffd\\ufffd\""},                       /* cut short */
      {"\xe0\x80\xaf", "\"\\ufffd\\ufffd\\ufffd\""},            /* overlong */
      {"\xed\xa0\x80", "\"\\ufffd\\ufffd\\ufffd\""},            /* a surrogate */
      {"\xf4\x90\x80\x80", "\"\\ufffd\\ufffd\\ufffd\\ufffd\""}, /* beyond U+10FFFF */
  };
  for (size_t i = 0; i < LT_COUNT(cases); i++) {
    struct lt_text text = {0};
    lt_json_quote(&text, cases[i][0]);
    assert_string_equal(lt_text_get(&text), cases[i][1]);
    lt_text_free(&text);
  }
}

static void commas_go_between_values(void **state) {
  (void)state;
  struct lt_json json = {0};
  lt_json_open(&json, NULL, '{');
  lt_json_open(&json, "none", '[');
  lt_json_close(&json, ']');
  lt_json_open(&json, "some", '[');
  lt_json_number(&json, NULL, UINT64_MAX);
  lt_json_decimal(&json, NULL, 2005);
  lt_json_string(&json, NULL, NULL);
  lt_json_close(&json, ']');
  lt_json_bool(&json, "last", true);
  lt_json_close(&json, '}');
  assert_string_equal(lt_text_get(&json.text),
                      "{\"none\":[],\"some\":[18446744073709551615,2.005,null],\"last\":true}");
  lt_text_free(&json.text);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(strings_are_escaped),
      cmocka_unit_test(commas_go_between_values),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
