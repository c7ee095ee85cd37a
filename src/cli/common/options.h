/* Reads a command's options, and describes them. */
#pragma once
#include "cli/common/util.h"

struct cli_option {
  const char *name;       /* "--trace" */
  const char *value_name; /* "FILE", or null if it takes none */
  bool value_is_optional; /* and so has to follow a `=` */
  const char *help;
  const char *value; /* set by cli_parse: null if absent, and "" if it came without a value */
};

struct cli_syntax {
  const char *operands, *about, *example;
  struct cli_option *options;
  size_t option_count;
  bool stops_at_operand; /* later words are another program's */
};

/* Takes the command's arguments, and returns how many operands there are; these are moved to
 * argv[1] onwards, and end with a null. Ends the tool after a mistake. Returns -1 once it has
 * printed the help. */
int cli_parse(const struct cli_syntax *syntax, int argc, char **argv);

/* Finds the word that was probably meant. Starts with only `typed` set. */
struct cli_guess {
  const char *typed;
  const char *best; /* null if none is close */
  size_t distance;
};
void cli_guess_try(struct cli_guess *guess, const char *word);
