/* The entry point of the `lighter` tool. It chooses the command from the first argument, or from
 * the name of the link that it was run through. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/commands.h"
#include "cli/common/spelling.h"
#include "cli/common/util.h"

static int help(int argc, char **argv);
static int version(int argc, char **argv);

static const struct command {
  const char *name;
  int (*run)(int argc, char **argv);
  const char *summary; /* null for the entries that the help leaves out, which come last */
} commands[] = {
    {"info", cli_info, "List the devices, and say why a platform has none"},
    {"inspect", cli_inspect, "Show a file's device code, and which device would run it"},
    {"run", cli_run, "Run a program on Lighter, and profile, trace or check it"},
    {"cc", cli_compile, "Compile C for the devices"},
    {"c++", cli_compile, "Compile C++ for the devices"},
    {"fortran", cli_compile, "Compile Fortran for the devices"},
    {"selftest", cli_selftest, "Test and measure Lighter on this machine, from a kit"},
    {"help", help, NULL},
    {"--help", help, NULL},
    {"-h", help, NULL},
    {"version", version, NULL},
    {"--version", version, NULL},
    {"-V", version, NULL},
};

static void print_overview(FILE *stream) {
  fputs("Usage: lighter COMMAND [ARGUMENT...]\n\n"
        "Lighter runs OpenMP target regions and Offload API programs on GPUs and CPUs.\n\n"
        "Commands:\n",
        stream);
  for (const struct command *command = commands; command->summary; command++)
    fprintf(stream, "  %-10s%s\n", command->name, command->summary);
  fputs("\n`lighter COMMAND --help` describes one, and `lighter --version` gives the version.\n\n"
        "Example:\n"
        "  lighter cc -O2 -g solver.c -o solver\n"
        "  lighter run --profile -- ./solver\n",
        stream);
}

static int reject_command(const char *typed) {
  struct cli_suggestion suggestion = {.typed = typed};
  for (size_t i = 0; i < LT_COUNT(commands); i++)
    cli_suggestion_consider(&suggestion, commands[i].name);
  if (suggestion.best)
    return cli_fail(CLI_USAGE_ERROR, "there is no command '%s'; did you mean '%s'?", typed,
                    suggestion.best);
  if (strchr(typed, '/') && access(typed, X_OK) == 0)
    return cli_fail(CLI_USAGE_ERROR, "'%s' is no command; to run it, use `lighter run -- %s`",
                    typed, typed);
  return cli_fail(CLI_USAGE_ERROR, "there is no command '%s'; %ssee `lighter --help`", typed,
                  *typed == '-' ? "options go after the command, " : "");
}

static int dispatch(int argc, char **argv) {
  for (size_t i = 0; i < LT_COUNT(commands); i++)
    if (!strcmp(argv[0], commands[i].name))
      return commands[i].run(argc, argv);
  return reject_command(argv[0]);
}

static int help(int argc, char **argv) {
  if (argc > 1 && strcmp(argv[1], "--help") != 0)
    return dispatch(2, (char *[]){argv[1], "--help", NULL});
  print_overview(stdout);
  return 0;
}

static int version(int argc, char **argv) {
  (void)argc, (void)argv;
  puts("lighter " LIGHTER_VERSION);
  return 0;
}

/* A report that was cut short by a full disk must not look like a success. */
static int flush_output(int status) {
  if (fflush(stdout) == 0 && !ferror(stdout))
    return status;
  return cli_fail(CLI_FAILED, "cannot write to standard output: %s", strerror(errno));
}

int main(int argc, char **argv) {
  static const char link_prefix[] = "lighter-";
  lt_log_default_to_stderr();

  /* Build systems need a compiler with no arguments, so lighter-cc means `lighter cc`. */
  char *name = argc > 0 ? basename(argv[0]) : "";
  for (const struct command *command = commands; command->summary; command++)
    if (!strncmp(name, link_prefix, strlen(link_prefix)) &&
        !strcmp(name + strlen(link_prefix), command->name)) {
      argv[0] = name + strlen(link_prefix);
      return flush_output(command->run(argc, argv));
    }
  if (argc > 1)
    return flush_output(dispatch(argc - 1, argv + 1));
  print_overview(stderr);
  return CLI_USAGE_ERROR;
}
