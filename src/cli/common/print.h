/* Prints the tool's reports on standard output: aligned tables for people, and JSON for programs.
 * Strings are copied. main checks for write errors once, before the tool exits. */
#pragma once
#include "base/json.h"
#include "cli/common/util.h"

enum cli_style { CLI_PLAIN, CLI_HEADING, CLI_GOOD, CLI_BAD };

/* Prints `text`, in colour only on a terminal. Names from a file may hold control characters, so
 * these print as question marks, and that includes newlines. */
void cli_print(enum cli_style style, const char *text);

struct cli_table {
  size_t columns;
  struct cli_cell *cells;
  size_t count;
};

/* Starts a table. `headings` is a null-terminated array of at most eight. */
struct cli_table cli_table_start(const char *const *headings);

/* Adds the next cell, going from left to right and then down. */
LT_PRINTF(3, 4)
void cli_table_add(struct cli_table *table, enum cli_style style, const char *format, ...);

/* Prints `before` and the table, unless the table has no rows, and frees the table. A column with
 * no text is left out. */
void cli_table_finish(struct cli_table *table, const char *before);

/* A number of bytes as text, such as "512 B" or "23.3 KiB". */
struct cli_size {
  char text[16];
};
struct cli_size cli_size(uint64_t bytes);

/* Opens a JSON object whose first member is the version of its format. */
struct lt_json cli_json_start(unsigned version);
/* Closes that object, prints it on one line, and frees the text. */
void cli_json_finish(struct lt_json *json);
