/* Tests the check, the profile and the trace on the cases of tests/diagnostics/programs. It checks
 * less than the tests there do, but needs no Python. Usage: diagnostics LIGHTER PROGRAM DEVICE */
#include <fcntl.h>

#include "support/cases.h"
#include "support/process.h"

static const char *lighter, *program, *device;

static const struct process *diagnose(const char *option, const char *name) {
  const struct process *run =
      process_run(STRINGS(lighter, "run", option, "--", program, name), NULL);
  if (strstr(run->out, "wrong:"))
    fail_msg("%s gave a wrong answer:\n%s", name, run->out);
  return run;
}

static size_t count(const char *text, const char *part) {
  size_t found = 0;
  for (; (text = strstr(text, part)); text++)
    found++;
  return found;
}

static bool has_line(const char *text, const char *start, const char *end) {
  for (; (text = strstr(text, start)); text++)
    if (memmem(text, strcspn(text, "\n"), end, strlen(end)))
      return true;
  return false;
}

/* The case prints "line FILE:LINE SEVERITY KIND VARIABLE" for each mistake that it makes. */
static void a_mistake_is_found(void **state) {
  const struct process *run = diagnose("--check", *state);
  bool has_error = false;
  size_t mistakes = 0;
  for (const char *line = run->out; (line = strstr(line, "line /")); line++, mistakes++) {
    char file[4096], number[16], severity[16], kind[32], start[4200], end[40];
    assert_int_equal(sscanf(line, "line %4095[^:]:%15s %15s %31s", file, number, severity, kind),
                     4);
    snprintf(start, sizeof start, "%s:%s: ", file, number);
    snprintf(end, sizeof end, "[%s]", kind);
    if (!has_line(run->err, start, end))
      fail_msg("%s%s is not in:\n%s", start, end, run->err);
    /* Reading unmapped memory is only a warning on a GPU that can reach it. */
    has_error |= !strcmp(severity, "error") && !strstr(*state, "bad_read_through");
  }
  assert_in_range(count(run->err, "]\n"), 1, mistakes);
  assert_int_equal(run->status, strstr(run->err, "lighter: error: ") != NULL);
  assert_true(run->status || !has_error);
}

static void a_correct_program_raises_nothing(void **state) {
  const struct process *run = diagnose("--check", *state);
  assert_contains(run->err, "no mistakes found");
  assert_int_equal(run->status, 0);
}

/* Returns what `option` writes about a case that runs one kernel ten times. */
static const char *report_of(const char *option) {
  static char text[1 << 20];
  char folder[4096], word[4200];
  const char *root = getenv("TMPDIR");
  snprintf(folder, sizeof folder, "%s/lighter-XXXXXX", root && *root ? root : "/tmp");
  assert_non_null(mkdtemp(folder));
  snprintf(word, sizeof word, "%s=%s/report.json", option, folder);
  const struct process *run = diagnose(word, "wasteful");
  const char *path = word + strlen(option) + 1;
  int file = open(path, O_RDONLY);
  unlink(path);
  rmdir(folder);
  *text = '\0';
  if (file >= 0)
    process_collect(file, text, sizeof text);
  if (run->status || !*text)
    fail_msg("there is no report:\n%s", run->err);
  assert_contains(text, device);
  return text;
}

TEST(the_profile_counts_and_times_kernels_and_finds_waste) {
  const char *profile = report_of("--profile");
  assert_contains(profile, "\"complete\":true");
  assert_contains(profile, "\"unfinished\":0");
  assert_contains(profile, "\"count\":10,");
  assert_contains(profile, "\"bytes\":80000");
  assert_contains(profile, "came-back-unchanged");
  assert_int_equal(count(profile, "\"shortest_ns\":"), 1);
  assert_null(strstr(profile, "\"shortest_ns\":0,"));
}

TEST(the_trace_has_each_kernel) {
  assert_int_equal(count(report_of("--trace"), "\"cat\":\"kernel\""), 10);
}

int main(int argc, char **argv) {
  static struct CMUnitTest tests[256] = {
      cmocka_unit_test(the_profile_counts_and_times_kernels_and_finds_waste),
      cmocka_unit_test(the_trace_has_each_kernel)};
  static struct process listing;
  size_t total = 2;
  if (argc != 4)
    return 2;
  lighter = argv[1], program = argv[2], device = argv[3];
  listing = *process_run(STRINGS(program), NULL);
  for (char *rest = listing.out; rest;) {
    assert_true(total < sizeof tests / sizeof *tests);
    char *name = strsep(&rest, "\n");
    bool is_bad = !strncmp(name, "bad_", 4);
    if (is_bad || !strncmp(name, "good_", 5))
      tests[total++] = (struct CMUnitTest){.name = name,
                                           .test_func = is_bad ? a_mistake_is_found
                                                               : a_correct_program_raises_nothing,
                                           .initial_state = name};
  }
  if (total == 2) {
    printf("%s lists no cases:\n%s", program, listing.err);
    return 1;
  }
  return _cmocka_run_group_tests("diagnostics", tests, total, NULL, NULL) != 0;
}
