/* Parses a command's options with getopt_long, and writes its help and its usage errors. */
#include "cli/common/options.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/common/spelling.h"

/* The '-' makes getopt_long return operands in order instead of permuting argv, even under
 * POSIXLY_CORRECT. The ':' silences its messages, and marks a missing value. */
#define SHORT_OPTIONS "-:h"

/* Results of getopt_long. syntax->options[i] is returned as FIRST_OPTION + i. */
enum { OPERAND = 1, HELP = 'h', NO_VALUE = ':', REJECTED = '?', FIRST_OPTION = UCHAR_MAX + 1 };

static void print_help(const struct cli_syntax *syntax, const char *command) {
  printf("Usage: lighter %s [OPTION...]%s\n\n%s\n\nOptions:\n", command, syntax->operands,
         syntax->about);
  for (size_t i = 0; i < syntax->option_count; i++) {
    const struct cli_option *option = &syntax->options[i];
    char *form = !option->value_name ? cli_format("%s", option->name)
                 : option->value_is_optional
                     ? cli_format("%s[=%s]", option->name, option->value_name)
                     : cli_format("%s %s", option->name, option->value_name);
    printf("  %-18s%s\n", form, option->help);
    free(form);
  }
  printf("  %-18s%s\n\nExample:\n  %s\n", "-h, --help", "Show this help", syntax->example);
}

/* The caller frees the result. */
static struct option *make_long_options(const struct cli_syntax *syntax) {
  struct option *table = cli_check_alloc(calloc(syntax->option_count + 2, sizeof *table));
  for (size_t i = 0; i < syntax->option_count; i++) {
    const struct cli_option *option = &syntax->options[i];
    table[i] = (struct option){.name = option->name + strlen("--"),
                               .has_arg = !option->value_name         ? no_argument
                                          : option->value_is_optional ? optional_argument
                                                                      : required_argument,
                               .val = FIRST_OPTION + (int)i};
  }
  table[syntax->option_count] = (struct option){.name = "help", .val = HELP};
  return table;
}

static _Noreturn void reject_unknown_option(const struct cli_syntax *syntax, const char *command,
                                            const char *typed) {
  int length = (int)strcspn(typed, "=");
  struct cli_suggestion suggestion = {.typed = typed};
  for (size_t i = 0; i < syntax->option_count; i++)
    cli_suggestion_consider(&suggestion, syntax->options[i].name);
  cli_suggestion_consider(&suggestion, "--help");
  if (suggestion.best)
    exit(cli_fail(CLI_USAGE_ERROR, "%s has no option '%.*s'; did you mean '%s'?", command, length,
                  typed, suggestion.best));
  exit(cli_fail(CLI_USAGE_ERROR, "%s has no option '%.*s'; see `lighter %s --help`", command,
                length, typed, command));
}

/* Stores the option for which getopt_long returned `result`, or exits with a usage error. */
static void store_option(const struct cli_syntax *syntax, const char *command, const char *typed,
                         int result) {
  int code = result == REJECTED || result == NO_VALUE ? optopt : result;
  struct cli_option *option = code >= FIRST_OPTION ? &syntax->options[code - FIRST_OPTION] : NULL;
  /* An abbreviation is refused, since a script that used it would break when an option is added. */
  if (!option || strcspn(typed, "=") != strlen(option->name))
    reject_unknown_option(syntax, command, typed);
  if (result == REJECTED)
    exit(cli_fail(CLI_USAGE_ERROR, "%s takes no value", option->name));
  /* getopt_long would take the next option as the value, as in `--trace --check`. */
  if (result == NO_VALUE ||
      (optarg && (!*optarg || (!strchr(typed, '=') && !strncmp(optarg, "--", 2)))))
    exit(cli_fail(CLI_USAGE_ERROR, "%s lacks its %s", option->name, option->value_name));
  option->value = optarg ? optarg : "";
}

int cli_options_parse(const struct cli_syntax *syntax, int argc, char **argv) {
  struct option *long_options = make_long_options(syntax);
  int operands = 0, next = 1;
  bool wants_help = false;
  for (bool has_ended = false; next < argc && !has_ended && !wants_help;) {
    char *typed = argv[next];
    const char *name = cli_skip_dashes(typed);
    /* To getopt_long, an option with a pasted dash is an operand, and a pasted "--" is too. */
    bool has_dashes = name != typed && strcmp(typed, "-") != 0;
    if (has_dashes && !*name) {
      next++;
      break;
    }
    int result = getopt_long(argc, argv, SHORT_OPTIONS, long_options, NULL);
    next = optind;
    if (result == OPERAND && !has_dashes) {
      argv[++operands] = typed;
      has_ended = syntax->stops_at_operand;
    } else if (result == HELP && (!strcmp(typed, "-h") || !strcmp(typed, "--help"))) {
      wants_help = true;
    } else {
      store_option(syntax, argv[0], typed, result);
    }
  }
  free(long_options);
  if (wants_help) {
    print_help(syntax, argv[0]);
    return -1;
  }
  while (next < argc)
    argv[++operands] = argv[next++];
  argv[operands + 1] = NULL;
  return operands;
}
