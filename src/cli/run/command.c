/* Implements `lighter run`. It sets Lighter's variables and points the dynamic loader at Lighter's
 * libraries, and then replaces the tool with the program. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/settings.h"
#include "cli/commands.h"
#include "cli/common/input.h"
#include "cli/common/options.h"
#include "cli/run/output_file.h"
#include "cli/run/redirect.h"
#include "core/device/visibility.h"
#include "image/contents/contents.h"

enum { DEVICES, PROFILE, TRACE, CHECK, OPTION_COUNT };

/* Adds no colon to an empty list, since an empty entry would stand for the current folder. */
static void prepend_to_variable(const char *variable, const char *entry) {
  const char *rest = getenv(variable);
  char *list = rest && *rest ? cli_format("%s:%s", entry, rest) : cli_format("%s", entry);
  cli_setenv(variable, list);
  free(list);
}

static int set_devices(const char *text) {
  struct lt_selector selector;
  lt_status error = lt_selector_parse(text, 0, &selector);
  if (error)
    return cli_fail(CLI_USAGE_ERROR, "--devices '%s': %s", text, error->text);
  cli_setenv("LIGHTER_DEVICES", text);
  return 0;
}

/* The variables accept "on", "off" and the like in place of a file name, so the options do too. */
static int set_file(const struct cli_option *option, const char *variable) {
  if (!*option->value || lt_parse_switch(option->value, &(bool){0})) {
    cli_setenv(variable, *option->value ? option->value : "on");
    return 0;
  }
  char *path;
  lt_status error = run_output_file_resolve(option->value, &path);
  if (error)
    return cli_fail(CLI_USAGE_ERROR, "%s: cannot write '%s': %s", option->name, option->value,
                    error->text);
  cli_setenv(variable, path);
  free(path);
  return 0;
}

static int apply_options(const struct cli_option *options) {
  int status = options[DEVICES].value ? set_devices(options[DEVICES].value) : 0;
  if (!status && options[PROFILE].value)
    status = set_file(&options[PROFILE], "LIGHTER_PROFILE");
  if (!status && options[TRACE].value)
    status = set_file(&options[TRACE], "LIGHTER_TRACE");
  if (options[CHECK].value)
    cli_setenv("LIGHTER_CHECK", "on");
  const char *profile = getenv("LIGHTER_PROFILE"), *trace = getenv("LIGHTER_TRACE");
  if (!status && profile && trace && *trace == '/' && !strcmp(profile, trace))
    return cli_fail(CLI_USAGE_ERROR, "the profile and the trace cannot both go to '%s'", trace);
  return status;
}

/* Returns the path of the file that execvp will run, or null. The caller frees it. */
static char *find_program(const char *name) {
  if (strchr(name, '/'))
    return lt_file_is_runnable(name) ? cli_format("%s", name) : NULL;
  for (const char *folder = getenv("PATH"); folder;) {
    int length = (int)strcspn(folder, ":");
    char *path = length ? cli_format("%.*s/%s", length, folder, name) : cli_format("./%s", name);
    if (lt_file_is_runnable(path))
      return path;
    free(path);
    folder = folder[length] ? folder + length + 1 : NULL;
  }
  return NULL;
}

/* An OpenMP program without libomptarget never loads Lighter, and its silence must not pass for a
 * clean report. Programs without OpenMP, such as a shell or Python, get no warning, since they are
 * likely to start or load the code that offloads. */
static void warn_of_host_openmp(const char *name, const struct cli_input *input) {
  static const char llvm[] = "\0libomp.so", gnu[] = "\0libgomp.so";
  if (memmem(input->bytes, input->size, llvm, sizeof llvm - 1) ||
      memmem(input->bytes, input->size, gnu, sizeof gnu - 1))
    cli_fail(0,
             "warning: '%s' uses OpenMP but not libomptarget, so there is no report unless one of "
             "its libraries offloads; build it with `lighter cc`",
             name);
}

/* The result is empty for a script, and for a program that cannot be read. */
static struct lt_linkage read_linkage(const char *name, bool wants_report) {
  struct lt_linkage linkage = {0};
  struct cli_input input;
  char *path = find_program(name);
  if (path && !cli_input_open(path, &input)) {
    linkage = lt_linkage_read(input.bytes, input.size);
    if (wants_report && !*linkage.runtime.text)
      warn_of_host_openmp(name, &input);
    cli_input_close(&input);
  }
  free(path);
  return linkage;
}

static bool is_replaced(const char *library) {
  for (size_t i = 0; i < LT_COUNT(cli_replaced_libraries); i++)
    if (!strcmp(library, cli_replaced_libraries[i]))
      return true;
  return false;
}

static int add_audit_library(const char *folder) {
  char *library = cli_format("%s/" CLI_REDIRECT_LIBRARY, folder);
  int status = 0;
  if (strlen(library) >= NAME_MAX) /* the loader would silently ignore it */
    status =
        cli_fail(CLI_FAILED, "the path '%s' is too long for the loader; move Lighter", library);
  else if (access(library, R_OK) != 0)
    status = cli_fail(CLI_FAILED, "cannot use '%s': %s", library, strerror(errno));
  prepend_to_variable("LD_AUDIT", library);
  free(library);

  /* With an auditor, the loader lays out thread-local storage before it has seen the program's
   * libraries, and its usual reserve is too small for one such as jemalloc. */
  prepend_to_variable("GLIBC_TUNABLES", "glibc.rtld.optional_static_tls=4096");
  return status;
}

static int redirect_libraries(const char *program, bool wants_report) {
  struct lt_linkage linkage = read_linkage(program, wants_report);
  const char *runtime = linkage.runtime.text;
  if (*runtime && !is_replaced(runtime))
    return cli_fail(CLI_CANNOT_RUN,
                    "'%s' needs %s, which Lighter does not replace; rebuild it with `lighter cc`",
                    program, runtime);
  if (strpbrk(cli_prefix(), ":;"))
    return cli_fail(CLI_FAILED, "the loader cannot use a path with ':' or ';'; move '%s'",
                    cli_prefix());
  char *folder = cli_format("%s/lib/lighter", cli_prefix());
  prepend_to_variable("LD_LIBRARY_PATH", folder);

  /* Before glibc 2.35 an auditor slows every call between libraries, so it is left out where
   * LD_LIBRARY_PATH is known to be enough. */
  int status = *runtime && !linkage.has_rpath ? 0 : add_audit_library(folder);
  free(folder);
  return status;
}

static int report_exec_failure(char **command, int cause, const struct cli_option *profile) {
  const char *name = command[0], *hint = "";
  bool exists = access(name, F_OK) == 0;
  if (profile->value && !*profile->value && command[1] && !lt_file_is_runnable(name))
    hint = "; to name the profile's file, write --profile=FILE";
  else if (cause == ENOENT && exists && !strchr(name, '/'))
    hint = "; for the one in this folder, put ./ before its name";
  else if (cause == ENOENT && exists)
    hint = "; the file exists, so its interpreter is missing, or its #! line ends in a CR";
  else if (cause == ENOENT && strchr(name, '='))
    hint = "; variables go before `lighter run`";
  else if (cause == ENOENT && strchr(name, ' '))
    hint = "; a program and its arguments are separate words, not one quoted string";
  return cli_fail(cause == ENOENT || cause == ENOTDIR ? CLI_NOT_FOUND : CLI_CANNOT_RUN,
                  "cannot run '%s': %s%s", name, strerror(cause), hint);
}

int cli_run(int argc, char **argv) {
  struct cli_option options[OPTION_COUNT] = {
      [DEVICES] = {"--devices", "SPEC",
                   .help = "Select and order devices: cuda:1,cpu  '!hsa'  cuda:rank"},
      [PROFILE] = {"--profile", "FILE", true,
                   .help = "At exit, report time, transfers and waste, to standard error or FILE"},
      [TRACE] = {"--trace", "FILE", .help = "Write a timeline for Perfetto or Chrome"},
      [CHECK] = {"--check", .help = "Report mapping mistakes, and fail if there are any"},
  };
  const struct cli_syntax syntax = {
      .operands = " [--] PROGRAM [ARGUMENT...]",
      .about = "Runs a program on Lighter in place of LLVM's offload runtimes, and ends as the\n"
               "program does. The options set LIGHTER_DEVICES, LIGHTER_PROFILE, LIGHTER_TRACE and\n"
               "LIGHTER_CHECK. In a FILE, %r stands for the MPI rank and %p for the process ID.",
      .example = "mpirun -n 4 lighter run --devices cuda:rank --trace trace-%r.json -- ./solver",
      .options = options,
      .option_count = OPTION_COUNT,
      .stops_at_operand = true};
  int operands = cli_options_parse(&syntax, argc, argv);
  if (operands < 0)
    return 0;
  if (operands == 0)
    return cli_fail(CLI_USAGE_ERROR, "run needs a program%s; see `lighter run --help`",
                    options[TRACE].value ? " after the trace's FILE" : "");
  int status = apply_options(options);
  if (!status)
    status = redirect_libraries(argv[1], options[PROFILE].value || options[TRACE].value ||
                                             options[CHECK].value);
  if (status)
    return status;
  lt_visibility_apply();
  execvp(argv[1], argv + 1);
  return report_exec_failure(argv + 1, errno, &options[PROFILE]);
}
