#include "cli/common/options.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_WORD = 32 };

/* Includes the dashes that word processors and web pages put in place of "--". */
static const char *skip_dashes(const char *word) {
  static const char *const dashes[] = {"-", "\u2013", "\u2014", "\u2212"};
  for (size_t i = 0; i < LT_COUNT(dashes);) {
    bool matches = !strncmp(word, dashes[i], strlen(dashes[i]));
    word += matches ? strlen(dashes[i]) : 0;
    i = matches ? 0 : i + 1;
  }
  return word;
}

/* Insertions, deletions, replacements and swaps of neighbours each count one. */
static size_t edit_distance(const char *typed, size_t rows, const char *word, size_t columns) {
  size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
  for (size_t r = 0; r <= rows; r++)
    for (size_t c = 0; c <= columns; c++) {
      if (r == 0 || c == 0) {
        cost[r][c] = r + c;
        continue;
      }
      bool differs = tolower((unsigned char)typed[r - 1]) != word[c - 1];
      cost[r][c] = lt_min(cost[r - 1][c - 1] + differs, lt_min(cost[r - 1][c], cost[r][c - 1]) + 1);
      if (r > 1 && c > 1 && typed[r - 1] == word[c - 2] && typed[r - 2] == word[c - 1])
        cost[r][c] = lt_min(cost[r][c], cost[r - 2][c - 2] + 1);
    }
  return cost[rows][columns];
}

void cli_guess_try(struct cli_guess *guess, const char *word) {
  const char *typed = skip_dashes(guess->typed), *bare = skip_dashes(word);
  size_t typed_length = strcspn(typed, "="), length = strlen(bare);
  if (typed_length == 0 || lt_max(typed_length, length) > LONGEST_WORD)
    return;
  size_t distance = edit_distance(typed, typed_length, bare, length);
  bool is_close = distance <= (length + 1) / 3;
  bool is_abbreviation = !strncmp(typed, bare, typed_length);
  if ((is_close || is_abbreviation) && (!guess->best || distance < guess->distance))
    *guess = (struct cli_guess){guess->typed, word, distance};
}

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

static struct cli_option *find_option(const struct cli_syntax *syntax, const char *command,
                                      const char *word) {
  size_t length = strcspn(word, "=");
  struct cli_guess guess = {.typed = word};
  for (size_t i = 0; i < syntax->option_count; i++) {
    struct cli_option *option = &syntax->options[i];
    if (strlen(option->name) == length && !strncmp(word, option->name, length))
      return option;
    cli_guess_try(&guess, option->name);
  }
  cli_guess_try(&guess, "--help");
  if (guess.best)
    exit(cli_fail(CLI_MISUSED, "%s has no option '%.*s'; did you mean '%s'?", command, (int)length,
                  word, guess.best));
  exit(cli_fail(CLI_MISUSED, "%s has no option '%.*s'; see `lighter %s --help`", command,
                (int)length, word, command));
}

/* Returns how many of the words it used. */
static int read_value(struct cli_option *option, char **words) {
  const char *equals = strchr(words[0], '=');
  if (equals && !option->value_name)
    exit(cli_fail(CLI_MISUSED, "%s takes no value", option->name));
  if (!equals && (!option->value_name || option->value_is_optional)) {
    option->value = "";
    return 1;
  }
  option->value = equals ? equals + 1 : words[1];
  if (!option->value || !*option->value || (!equals && !strncmp(option->value, "--", 2)))
    exit(cli_fail(CLI_MISUSED, "%s lacks its %s", option->name, option->value_name));
  return equals ? 1 : 2;
}

int cli_parse(const struct cli_syntax *syntax, int argc, char **argv) {
  int count = 0;
  bool takes_options = true;
  for (int i = 1; i < argc;) {
    char *word = argv[i];
    if (!takes_options || skip_dashes(word) == word || !strcmp(word, "-")) {
      argv[++count] = argv[i++];
      takes_options &= !syntax->stops_at_operand;
    } else if (!*skip_dashes(word)) {
      takes_options = false;
      i++;
    } else if (!strcmp(word, "--help") || !strcmp(word, "-h")) {
      print_help(syntax, argv[0]);
      return -1;
    } else {
      i += read_value(find_option(syntax, argv[0], word), argv + i);
    }
  }
  argv[count + 1] = NULL;
  return count;
}
