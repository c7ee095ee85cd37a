/* Implements the tool's coloured text, aligned tables and JSON documents. */
#include "cli/common/print.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"

/* A cell that is wider than the limit, such as a C++ name, shifts only the rest of its own row. */
enum { MAX_COLUMN_WIDTH = 60, MAX_COLUMNS = 8 };

struct cli_cell {
  char *text;
  enum cli_style style;
};

static bool wants_colour(void) {
  const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
  return !(no_colour && *no_colour) && !(terminal && !strcmp(terminal, "dumb")) &&
         isatty(STDOUT_FILENO);
}

void cli_print(enum cli_style style, const char *text) {
  static const char *const codes[] = {[CLI_HEADING] = "1", [CLI_GOOD] = "32", [CLI_BAD] = "33"};
  bool coloured = style != CLI_PLAIN && wants_colour();
  if (coloured)
    printf("\033[%sm", codes[style]);
  for (; *text; text++)
    putchar((unsigned char)*text < ' ' || *text == '\177' ? '?' : *text);
  if (coloured)
    fputs("\033[0m", stdout);
}

struct cli_table cli_table_start(const char *const *headings) {
  struct cli_table table = {0};
  for (; headings[table.columns]; table.columns++)
    cli_table_add(&table, CLI_HEADING, "%s", headings[table.columns]);
  return table;
}

void cli_table_add(struct cli_table *table, enum cli_style style, const char *format, ...) {
  table->cells = cli_check_alloc(lt_array_grow(table->cells, table->count, sizeof *table->cells));
  va_list arguments;
  va_start(arguments, format);
  table->cells[table->count++] = (struct cli_cell){cli_vformat(format, arguments), style};
  va_end(arguments);
}

/* Returns the number of UTF-8 characters. */
static size_t width_of(const char *text) {
  size_t width = 0;
  for (; *text; text++)
    width += (*text & 0xc0) != 0x80;
  return width;
}

static void print_row(const struct cli_cell *cells, const size_t *widths, size_t columns) {
  size_t gap = 0;
  for (size_t i = 0; i < columns; i++) {
    if (!widths[i])
      continue;
    if (*cells[i].text) {
      printf("%*s", (int)gap, "");
      cli_print(cells[i].style, cells[i].text);
      gap = 0;
    }
    gap += widths[i] - lt_min(widths[i], width_of(cells[i].text)) + 2;
  }
  putchar('\n');
}

void cli_table_finish(struct cli_table *table, const char *before) {
  size_t widths[MAX_COLUMNS] = {0}, columns = table->columns;
  for (size_t i = columns; i < table->count; i++) {
    size_t width = width_of(table->cells[i].text),
           heading_width = width_of(table->cells[i % columns].text);
    if (width)
      widths[i % columns] =
          lt_max(widths[i % columns], lt_max(heading_width, lt_min(width, MAX_COLUMN_WIDTH)));
  }
  if (table->count > columns)
    fputs(before, stdout);
  for (size_t i = 0; table->count > columns && i < table->count; i += columns)
    print_row(&table->cells[i], widths, columns);
  for (size_t i = 0; i < table->count; i++)
    free(table->cells[i].text);
  free(table->cells);
}

struct cli_size cli_size(uint64_t bytes) {
  static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  size_t unit = 0;
  double amount = (double)bytes;
  for (; amount >= 1024; unit++)
    amount /= 1024;
  struct cli_size size;
  snprintf(size.text, sizeof size.text, "%.*f %s", unit > 0, amount, units[unit]);
  return size;
}

struct lt_json cli_json_start(unsigned version) {
  struct lt_json json = {0};
  lt_json_open(&json, NULL, '{');
  lt_json_number(&json, "version", version);
  return json;
}

void cli_json_finish(struct lt_json *json) {
  lt_json_close(json, '}');
  puts(lt_text_get(&json->text));
  lt_text_free(&json->text);
}
