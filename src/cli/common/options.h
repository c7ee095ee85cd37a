/* Parses the options of a command, from a description that also provides its --help. The compiler
 * commands do not use this, since they pass most of their arguments on. */
#pragma once
#include "cli/common/util.h"

struct cli_option {
  const char *name;       /* "--trace" */
  const char *value_name; /* "FILE", or null if the option takes no value */
  bool value_is_optional; /* such a value has to follow a `=` */
  const char *help;

  /* Set by cli_options_parse: null if the option was not given, "" if it came without a value, and
   * otherwise a pointer into its argument. */
  const char *value;
};

struct cli_syntax {
  const char *operands, *about, *example; /* text for the help */
  struct cli_option *options;
  size_t option_count;
  bool stops_at_operand; /* all arguments after the first operand are operands too */
};

/* Parses a command's arguments, and returns the number of operands. It moves the operands to
 * argv[1] onwards, and puts a null after them. Returns -1 if it printed the help instead, and exits
 * after a usage error. Call it at most once, since getopt_long keeps its position in globals. */
int cli_options_parse(const struct cli_syntax *syntax, int argc, char **argv);
