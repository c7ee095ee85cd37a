/* Implements harness.h. Each subject runs in a cleaned environment, and the CUDA simulator writes
 * its log to a file in memory. */
#include "harness.h"

enum { MAX_WORDS = 8, MAX_SETTINGS = 128 };

const char *toolchain;
static char log_text[1 << 18];

bool on_gpu(void) { return strstr(toolchain, "gpu") != NULL; }

const char *format(const char *pattern, ...) {
  static char texts[16][4096];
  static unsigned next;
  char *text = texts[next++ % 16];
  va_list values;
  va_start(values, pattern);
  vsnprintf(text, sizeof *texts, pattern, values);
  va_end(values);
  return text;
}

const char *built(const char *name) {
  return format("%s/runtime_%s.%s", PROGRAM_DIR, name, toolchain);
}

/* Lists the inherited environment variables that could change the outcome, so that they are unset
 * for the subject. */
static size_t list_unwanted(const char **names) {
  static const char *const prefixes[] = {"LIGHTER_", "LIBOMPTARGET_", "OMP",          "KMP_",
                                         "MPI_",     "CUDA_DOUBLE_",  "SLURM_LOCALID"};
  static char copies[MAX_SETTINGS / 2][64];
  size_t count = 0;
  for (char **variable = environ; *variable && count < MAX_SETTINGS / 2; variable++)
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
      if (!strncmp(*variable, prefixes[i], strlen(prefixes[i]))) {
        snprintf(copies[count], sizeof *copies, "%.*s", (int)strcspn(*variable, "="), *variable);
        names[count] = copies[count];
        count++;
      }
  return count;
}

const struct process *run_program(const char *path, const char *words,
                                  const char *const *settings) {
  const char *arguments[MAX_WORDS + 2] = {path}, *environment[MAX_SETTINGS] = {0};
  char line[4096], *rest = line;
  snprintf(line, sizeof line, "%s", words);
  for (size_t i = 1; rest && i <= MAX_WORDS; i++)
    arguments[i] = strsep(&rest, " ");

  int log = memfd_create("log", 0);
  assert_true(log >= 0);
  size_t count = list_unwanted(environment);
  environment[count++] = "LD_LIBRARY_PATH=" LIGHTER_LIB_DIR ":" CUDA_DOUBLE_DIR;
  environment[count++] = format("CUDA_DOUBLE_LOG=/proc/self/fd/%d", log);
  environment[count++] = "KMP_WARNINGS=0"; /* libomp's, about teams on a machine with few cores */
  while (*settings)
    environment[count++] = *settings++;
  const struct process *process = process_run(arguments, environment);
  process_collect(log, log_text, sizeof log_text);
  return process;
}

const char *driver_log(void) { return log_text; }

int occurrences(const char *text, const char *part) {
  int count = 0;
  for (; (text = strstr(text, part)); text++)
    count++;
  return count;
}

const char *warning_of(const struct process *process, const char *expected) {
  assert_status(process, 0);
  assert_string_equal(process->out, expected);
  assert_occurs(process->err, "lighter: ", 1);
  assert_contains(process->err, "lighter: warning: ");
  return process->err;
}

const char *error_of(const struct process *process) {
  assert_status(process, 1);
  assert_occurs(process->err, "lighter: ", 1);
  assert_contains(process->err, "lighter: error: ");
  return process->err;
}
