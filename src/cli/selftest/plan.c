/* Reads a kit's plan, in which each line is a key, a space and a value. */
#include "cli/selftest/plan.h"

#include <string.h>

#include "base/array.h"
#include "base/files.h"
#include "cli/common/util.h"

enum { DEFAULT_SECONDS = 60, MOST_SECONDS = 1000000 };

static const char *const role_names[] = {[SELFTEST_TEST] = "test",
                                         [SELFTEST_PROBE] = "probe",
                                         [SELFTEST_ALONE] = "alone",
                                         [SELFTEST_BENCH] = "bench",
                                         [SELFTEST_BASELINE] = "baseline"};

bool selftest_words_have(const struct selftest_words *words, const char *word) {
  for (size_t i = 0; i < words->count; i++)
    if (!strcmp(words->all[i], word))
      return true;
  return false;
}

bool selftest_parse_seconds(const char *text, double *out) {
  char *end;
  double seconds = strtod(text, &end);
  if (*end || !(seconds > 0 && seconds <= MOST_SECONDS))
    return false;
  *out = seconds;
  return true;
}

static bool add_word(struct selftest_words *words, const char *word) {
  words->all = (const char **)cli_allocated(
      lt_make_room((void *)words->all, words->count, sizeof *words->all));
  words->all[words->count++] = word;
  return true;
}

static bool read_test_line(struct selftest_test *test, const char *key, const char *value) {
  if (!strcmp(key, "on"))
    return add_word(&test->platforms, value);
  if (!strcmp(key, "word"))
    return add_word(&test->command, value);
  if (!strcmp(key, "set"))
    return add_word(&test->settings, value);
  if (!strcmp(key, "may-skip"))
    return add_word(&test->accepted_skips, value);
  if (!strcmp(key, "prints"))
    return add_word(&test->expected_text, value);
  return !strcmp(key, "seconds") && selftest_parse_seconds(value, &test->seconds);
}

static bool add_target(struct selftest_plan *plan, char *value) {
  struct selftest_target target;
  target.platform = strsep(&value, " ");
  target.measure = strsep(&value, " ");
  target.baseline = strsep(&value, " ");
  if (!value)
    return false;
  target.limit = strtod(value, &value);
  plan->targets = cli_allocated(lt_make_room(plan->targets, plan->target_count, sizeof target));
  plan->targets[plan->target_count++] = target;
  return !*value && target.limit > 0;
}

static bool read_line(struct selftest_plan *plan, char *value) {
  const char *key = strsep(&value, " ");
  if (!value)
    return !*key;
  for (size_t role = 0; role < LT_COUNT(role_names); role++)
    if (!strcmp(key, role_names[role])) {
      plan->tests = cli_allocated(lt_make_room(plan->tests, plan->test_count, sizeof *plan->tests));
      plan->tests[plan->test_count++] = (struct selftest_test){
          .name = value, .role = (enum selftest_role)role, .seconds = DEFAULT_SECONDS};
      return true;
    }
  if (!strcmp(key, "architectures"))
    plan->architectures = value;
  else if (!strcmp(key, "spare"))
    plan->spare_library = value;
  else if (!strcmp(key, "target"))
    return add_target(plan, value);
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
