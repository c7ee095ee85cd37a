/* Implements strings and lists in memory that is kept until the tool exits. */
#include "cli/compile/strings.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"

void *keep_until_exit(void *memory) {
  static struct kept {
    struct kept *earlier;
    void *memory;
  } *latest;
  struct kept *kept = cli_check_alloc(malloc(sizeof *kept));
  *kept = (struct kept){latest, cli_check_alloc(memory)};
  latest = kept;
  return memory;
}

void strings_add(struct strings *strings, const char *string) {
  size_t count = strings->count;
  if (!(count & (count - 1))) { /* the capacity doubles at each power of two */
    const char **items = (const char **)keep_until_exit(calloc(2 * count + 2, sizeof string));
    for (size_t i = 0; i < count; i++)
      items[i] = strings->items[i];
    strings->items = items;
  }
  strings->items[count] = string;
  strings->items[++strings->count] = NULL;
}

void strings_add_all(struct strings *strings, const char *const *array) {
  while (array && *array)
    strings_add(strings, *array++);
}

void strings_add_split(struct strings *strings, const char *list) {
  for (char *rest = string_format("%s", list), *item; (item = strsep(&rest, ",; \t\r\n"));)
    if (*item)
      strings_add(strings, item);
}

bool strings_contain(const struct strings *strings, const char *string) {
  for (size_t i = 0; i < strings->count; i++)
    if (!strcmp(strings->items[i], string))
      return true;
  return false;
}

const char *strings_join(const struct strings *strings, const char *separator) {
  const char *text = "";
  for (size_t i = 0; i < strings->count; i++)
    text = string_format("%s%s%s", text, i ? separator : "", strings->items[i]);
  return text;
}

char *string_format(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *string = cli_vformat(format, arguments);
  va_end(arguments);
  return keep_until_exit(string);
}

bool string_starts_with(const char *string, const char *prefix) {
  return !strncmp(string, prefix, strlen(prefix));
}

bool string_ends_with(const char *string, const char *suffix) {
  return strlen(string) >= strlen(suffix) &&
         !strcmp(string + strlen(string) - strlen(suffix), suffix);
}

bool string_is_one_of(const char *string, const char *choices) {
  return strlen(string) < strlen(choices) && !strchr(string, ' ') &&
         strstr(choices, lt_path(" %s ", string).text);
}

static void print_quoted(const char *string) {
  const char *at = string;
  while (isalnum((unsigned char)*at) || (*at && strchr("-_=+,.:/@%", *at)))
    at++;
  if (*string && !*at) {
    fputs(string, stdout);
    return;
  }
  putchar('\'');
  for (; *string; string++)
    if (*string == '\'')
      fputs("'\\''", stdout);
    else
      putchar(*string);
  putchar('\'');
}

void strings_print_quoted(const struct strings *strings) {
  for (size_t i = 0; i < strings->count; i++) {
    if (i)
      putchar(' ');
    print_quoted(strings->items[i]);
  }
}
