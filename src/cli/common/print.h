/* What the tool prints on standard output: aligned tables for people, and JSON for programs. */
#pragma once
#include "base/json.h"
#include "cli/common/util.h"

enum cli_style { CLI_PLAIN, CLI_HEADING, CLI_GOOD, CLI_BAD };

/* Uses colour only on a terminal. Control characters, which names from a file may have, print as
 * question marks; so `text` holds no newline. */
void cli_print(enum cli_style style, const char *text);

struct cli_table {
  size_t columns;
  struct cli_cell *cells;
  size_t count;
};

/* Starts a table with up to eight headings, which end with a null. */
struct cli_table cli_table_start(const char *const *headings);

/* Adds the next cell, going from left to right and then down. */
LT_PRINTF(3, 4)
void cli_table_add(struct cli_table *table, enum cli_style style, const char *format, ...);

/* Prints `before` and the table, unless it has only headings, and frees it. A column with no text
 * is left out. */
void cli_table_finish(struct cli_table *table, const char *before);

/* "512 B", "23.3 KiB" */
struct cli_size {
  char text[16];
};
struct cli_size cli_size(uint64_t bytes);

/* Opens a document, which has the version of its format as its first member. */
struct lt_json cli_json_start(unsigned version);
/* Closes, prints and frees it. */
void cli_json_finish(struct lt_json *json);
