/* Strings and lists of strings, from which the compiler driver builds its commands.
 *
 * Two rules hold for all of src/cli/compile. The tool exits as soon as the compiler has finished,
 * so memory is never freed: results last until exit, and nobody owns them. And a function that
 * finds a mistake prints a message and exits, unless it returns an exit status. */
#pragma once
#include "cli/common/util.h"

/* Takes the result of malloc or a similar call, and returns it. The memory stays reachable, so that
 * leak checkers accept it. Exits if `memory` is null. */
__attribute__((returns_nonnull)) void *keep_until_exit(void *memory);

LT_PRINTF(1, 2) char *string_format(const char *format, ...);
bool string_starts_with(const char *string, const char *prefix);
bool string_ends_with(const char *string, const char *suffix);
/* `choices` has a space before and after each choice, as in " -c -S ". */
bool string_is_one_of(const char *string, const char *choices);

/* A list that points to its strings and does not copy them. Initialise it to {0}. `items` is null
 * until the first is added, and null-terminated from then on. */
struct strings {
  const char **items;
  size_t count;
};

void strings_add(struct strings *strings, const char *string);
/* `array` is null-terminated, or null. */
void strings_add_all(struct strings *strings, const char *const *array);
#define STRINGS_ADD(strings, ...) strings_add_all(strings, (const char *const[]){__VA_ARGS__, NULL})
/* Splits `list` at commas, semicolons and white space, and adds the parts that are not empty. */
void strings_add_split(struct strings *strings, const char *list);
bool strings_contain(const struct strings *strings, const char *string);
const char *strings_join(const struct strings *strings, const char *separator);

/* Prints the strings to standard output, quoted for a shell and with no newline. */
void strings_print_quoted(const struct strings *strings);
