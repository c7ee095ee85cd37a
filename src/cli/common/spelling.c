/* Finds the closest name to a mistyped one, by edit distance. */
#include "cli/common/spelling.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "base/base.h"

enum { MAX_NAME_LENGTH = 32 };

const char *cli_skip_dashes(const char *argument) {
  static const char *const dashes[] = {"-", "\u2013", "\u2014", "\u2212"};
  for (size_t i = 0; i < LT_COUNT(dashes);) {
    bool matches = !strncmp(argument, dashes[i], strlen(dashes[i]));
    argument += matches ? strlen(dashes[i]) : 0;
    i = matches ? 0 : i + 1;
  }
  return argument;
}

/* Each insertion, deletion, replacement or swap of two neighbouring characters counts as one. */
static size_t edit_distance(const char *typed, size_t rows, const char *candidate, size_t columns) {
  size_t cost[MAX_NAME_LENGTH + 1][MAX_NAME_LENGTH + 1];
  for (size_t r = 0; r <= rows; r++)
    for (size_t c = 0; c <= columns; c++) {
      if (r == 0 || c == 0) {
        cost[r][c] = r + c;
        continue;
      }
      bool differs = tolower((unsigned char)typed[r - 1]) != candidate[c - 1];
      cost[r][c] = lt_min(cost[r - 1][c - 1] + differs, lt_min(cost[r - 1][c], cost[r][c - 1]) + 1);
      if (r > 1 && c > 1 && typed[r - 1] == candidate[c - 2] && typed[r - 2] == candidate[c - 1])
        cost[r][c] = lt_min(cost[r][c], cost[r - 2][c - 2] + 1);
    }
  return cost[rows][columns];
}

void cli_suggestion_consider(struct cli_suggestion *suggestion, const char *candidate) {
  const char *typed = cli_skip_dashes(suggestion->typed), *bare = cli_skip_dashes(candidate);
  size_t typed_length = strcspn(typed, "="), length = strlen(bare);
  if (typed_length == 0 || lt_max(typed_length, length) > MAX_NAME_LENGTH)
    return;
  size_t distance = edit_distance(typed, typed_length, bare, length);
  bool is_close = distance <= (length + 1) / 3;
  bool is_abbreviation = !strncmp(typed, bare, typed_length);
  if ((is_close || is_abbreviation) && (!suggestion->best || distance < suggestion->distance))
    *suggestion = (struct cli_suggestion){suggestion->typed, candidate, distance};
}
