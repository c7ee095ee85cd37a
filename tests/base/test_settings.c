/* Tests the parsing of numbers and switches, and the warning for bad environment variables. */
#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/settings.h"

static void numbers_as_people_type_them(void **state) {
  (void)state;
  static const struct {
    const char *text;
    uint64_t value;
  } good[] = {{"0", 0},
              {" 12 ", 12},
              {"010", 10},
              {"+7", 7},
              {"0x1F", 31},
              {"0X1b", 27},
              {"64M", 64 << 20},
              {"64 mb", 64 << 20},
              {"2KiB", 2048},
              {"1g\r\n", 1 << 30},
              {"16T", (uint64_t)16 << 40},
              {"5 B", 5},
              {"\"8\"", 8},
              {"1.5G", 3 << 29}};
  static const char *const bad[] = {"",          "-1",  "many", "1.5", "4X",
                                    "M",         "1 2", "3iB",  "0x",  "99999999999999999999",
                                    "99999999T", "1.G"};
  uint64_t value = 0;
  for (size_t i = 0; i < LT_COUNT(good); i++)
    if (!lt_parse_number(good[i].text, &value) || value != good[i].value)
      fail_msg("\"%s\" was misread", good[i].text);
  for (size_t i = 0; i < LT_COUNT(bad); i++)
    if (lt_parse_number(bad[i], &value))
      fail_msg("\"%s\" was accepted", bad[i]);
}

static void switches_as_people_type_them(void **state) {
  (void)state;
  static const char *const words[] = {"OFF", " On ", "false", "True\r", "no", "YES", "0", "1"};
  bool value = false;
  for (size_t i = 0; i < LT_COUNT(words); i++) {
    assert_true(lt_parse_switch(words[i], &value));
    assert_int_equal(value, i % 2);
  }
  assert_false(lt_parse_switch("one", &value));
  assert_false(lt_parse_switch("10", &value));
}

static char last_message[1024];
static int messages;

static void record_message(enum lt_log_level level, const char *message) {
  (void)level;
  snprintf(last_message, sizeof last_message, "%s", message);
  messages++;
}

static void a_bad_value_is_named_and_affects_no_other(void **state) {
  (void)state;
  setenv("LIGHTER_LOG", " Info", 1);
  setenv("LIGHTER_CPU_DEVICES", "1000", 1);
  setenv("LIGHTER_POOL_LIMIT", "off", 1);
  setenv("LIGHTER_DEVICES", "  ", 1);
  setenv("LIBOMPTARGET_STACK_SIZE", "big", 1);
  setenv("LIBOMPTARGET_HEAP_SIZE", "64M", 1);
  setenv("LIBOMPTARGET_INFO", "-1", 1);
  lt_log_set_sink(record_message);
  const struct lt_settings *settings = lt_settings();
  assert_int_equal(messages, 1);
  assert_contains(last_message, "LIGHTER_CPU_DEVICES=\"1000\": expected a number from 0 to 64");
  assert_contains(last_message, "LIBOMPTARGET_STACK_SIZE=\"big\": expected a size");
  assert_true(settings->cpu_devices == LT_UNSET && settings->omp_stack_size == LT_UNSET);
  assert_int_equal(settings->omp_heap_size, 64 << 20);
  assert_int_equal(settings->pool_limit, 0);
  assert_int_equal(settings->omp_info, UINT32_MAX);
  assert_null(settings->devices);

  lt_log(LT_LOG_DEBUG, "too detailed");
  lt_log(LT_LOG_INFO, "wanted %d", 1);
  assert_int_equal(messages, 2);
  assert_string_equal(last_message, "wanted 1");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(numbers_as_people_type_them),
      cmocka_unit_test(switches_as_people_type_them),
      cmocka_unit_test(a_bad_value_is_named_and_affects_no_other),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
