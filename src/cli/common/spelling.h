/* Suggests the command or option that the user meant, for "did you mean" messages. */
#pragma once
#include <stddef.h>

/* Returns the part of `argument` after its leading dashes. These include the Unicode dashes that
 * word processors and web pages put in place of "--". */
const char *cli_skip_dashes(const char *argument);

/* Initialise this with only `typed` set. It borrows that string and the candidates. */
struct cli_suggestion {
  const char *typed;
  const char *best; /* the closest candidate so far, or null if none is close */
  size_t distance;  /* from `typed` to `best` */
};

/* Makes `candidate` the best if it is closer than the earlier ones, and `typed` is a near miss or
 * an abbreviation of it. Leading dashes and any "=VALUE" are ignored. */
void cli_suggestion_consider(struct cli_suggestion *suggestion, const char *candidate);
