/* Reads a kit's plan, in which each line is a key, a space and a value. */
#include "cli/selftest/plan.h"

#include <string.h>

#include "base/array.h"
#include "base/files.h"
#include "cli/common/util.h"

enum { DEFAULT_SECONDS = 60, MAX_SECONDS = 1000000 };

static const char *const role_names[] = {[SELFTEST_TEST] = "test",
                                         [SELFTEST_PROBE] = "probe",
                                         [SELFTEST_ALONE] = "alone",
                                         [SELFTEST_BENCH] = "bench",
                                         [SELFTEST_BASELINE] = "baseline"};

bool selftest_strings_contain(const struct selftest_strings *strings, const char *string) {
  for (size_t i = 0; i < strings->count; i++)
    if (!strcmp(strings->items[i], string))
      return true;
  return false;
}

bool selftest_parse_seconds(const char *text, double *out) {
  char *end;
  double seconds = strtod(text, &end);
  if (*end || !(seconds > 0 && seconds <= MAX_SECONDS))
    return false;
  *out = seconds;
  return true;
}

static bool add_string(struct selftest_strings *strings, const char *string) {
  strings->items = (const char **)cli_check_alloc(
      lt_array_grow((void *)strings->items, strings->count, sizeof *strings->items));
  strings->items[strings->count++] = string;
  return true;
}

static bool read_test_line(struct selftest_test *test, const char *key, const char *value) {
  if (!strcmp(key, "on"))
    return add_string(&test->platforms, value);
  if (!strcmp(key, "word"))
    return add_string(&test->command, value);
  if (!strcmp(key, "set"))
    return add_string(&test->settings, value);
  if (!strcmp(key, "may-skip"))
    return add_string(&test->accepted_skips, value);
  if (!strcmp(key, "prints"))
    return add_string(&test->expected_text, value);
  return !strcmp(key, "seconds") && selftest_parse_seconds(value, &test->seconds);
}

static bool add_goal(struct selftest_plan *plan, char *value) {
  struct selftest_goal goal;
  goal.platform = strsep(&value, " ");
  goal.measure = strsep(&value, " ");
  goal.baseline = strsep(&value, " ");
  if (!value)
    return false;
  goal.limit = strtod(value, &value);
  plan->goals = cli_check_alloc(lt_array_grow(plan->goals, plan->goal_count, sizeof goal));
  plan->goals[plan->goal_count++] = goal;
  return !*value && goal.limit > 0;
}

static bool read_line(struct selftest_plan *plan, char *value) {
  const char *key = strsep(&value, " ");
  if (!value)
    return !*key;
  for (size_t role = 0; role < LT_COUNT(role_names); role++)
    if (!strcmp(key, role_names[role])) {
      plan->tests =
          cli_check_alloc(lt_array_grow(plan->tests, plan->test_count, sizeof *plan->tests));
      plan->tests[plan->test_count++] = (struct selftest_test){
          .name = value, .role = (enum selftest_role)role, .seconds = DEFAULT_SECONDS};
      return true;
    }
  if (!strcmp(key, "architectures"))
    plan->architectures = value;
  else if (!strcmp(key, "spare"))
    plan->spare_library = value;
  else if (!strcmp(key, "target"))
    return add_goal(plan, value);
  else
    return plan->test_count && read_test_line(&plan->tests[plan->test_count - 1], key, value);
  return true;
}

lt_status selftest_plan_read(const char *path, struct selftest_plan *out) {
  size_t size;
  *out = (struct selftest_plan){.architectures = ""};
  LT_TRY(lt_file_read(path, &out->text, &size));
  char *rest = out->text;
  if (strcmp(strsep(&rest, "\n"), "version 1") != 0)
    return lt_fail(LT_ERR_INVALID_VALUE, "it does not start with \"version 1\"");
  for (unsigned number = 2; rest; number++) {
    char *line = strsep(&rest, "\n");
    if (!strcmp(line, "end")) {
      for (size_t i = 0; i < out->test_count; i++)
        if (!out->tests[i].command.count || !out->tests[i].platforms.count)
          return lt_fail(LT_ERR_INVALID_VALUE, "%s lacks a command or a platform",
                         out->tests[i].name);
      return NULL;
    }
    if (!read_line(out, line))
      return lt_fail(LT_ERR_INVALID_VALUE, "line %u makes no sense", number);
  }
  return lt_fail(LT_ERR_INVALID_VALUE, "it is cut short");
}
