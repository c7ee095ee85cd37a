/* Command lines: building them, printing them, and reading them from response files. */
#include "cli/compile/openmp.h"

#include <ctype.h>
#include <iconv.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *compile_keep(void *memory) {
  static struct kept {
    struct kept *earlier;
    void *memory;
  } *latest;
  struct kept *kept = cli_check_alloc(malloc(sizeof *kept));
  *kept = (struct kept){latest, cli_check_alloc(memory)};
  latest = kept;
  return memory;
}

void words_add(struct words *words, const char *word) {
  size_t count = words->count;
  if (!(count & (count - 1))) { /* the room doubles */
    const char **items = (const char **)compile_keep(calloc(2 * count + 2, sizeof word));
    for (size_t i = 0; i < count; i++)
      items[i] = words->items[i];
    words->items = items;
  }
  words->items[count] = word;
  words->items[++words->count] = NULL;
}

void words_add_all(struct words *words, const char *const *list) {
  while (list && *list)
    words_add(words, *list++);
}

void words_add_list(struct words *words, const char *list) {
  for (char *rest = word_format("%s", list), *item; (item = strsep(&rest, ",; \t\r\n"));)
    if (*item)
      words_add(words, item);
}

bool words_have(const struct words *words, const char *word) {
  for (size_t i = 0; i < words->count; i++)
    if (!strcmp(words->items[i], word))
      return true;
  return false;
}

const char *words_join(const struct words *words, const char *between) {
  const char *text = "";
  for (size_t i = 0; i < words->count; i++)
    text = word_format("%s%s%s", text, i ? between : "", words->items[i]);
  return text;
}

char *word_format(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *word = cli_vformat(format, arguments);
  va_end(arguments);
  return compile_keep(word);
}

bool word_starts(const char *word, const char *start) {
  return !strncmp(word, start, strlen(start));
}

bool word_ends(const char *word, const char *end) {
  return strlen(word) >= strlen(end) && !strcmp(word + strlen(word) - strlen(end), end);
}

bool word_is_among(const char *word, const char *list) {
  return strlen(word) < strlen(list) && !strchr(word, ' ') &&
         strstr(list, lt_path(" %s ", word).text);
}

static void print_word(const char *word) {
  const char *at = word;
  while (isalnum((unsigned char)*at) || (*at && strchr("-_=+,.:/@%", *at)))
    at++;
  if (*word && !*at) {
    fputs(word, stdout);
    return;
  }
  putchar('\'');
  for (; *word; word++)
    if (*word == '\'')
      fputs("'\\''", stdout);
    else
      putchar(*word);
  putchar('\'');
}

void words_print(const struct words *words) {
  for (size_t i = 0; i < words->count; i++) {
    if (i)
      putchar(' ');
    print_word(words->items[i]);
  }
}

/* A file's text as UTF-8. Like clang, this takes a byte-order mark, and UTF-16 after one. */
static char *decode(const char *path, char *bytes, size_t size) {
  if (word_starts(bytes, "\xef\xbb\xbf"))
    return bytes + 3;
  if (!word_starts(bytes, "\xff\xfe") && !word_starts(bytes, "\xfe\xff"))
    return bytes;
  size_t room = 2 * size;
  char *text = compile_keep(calloc(room + 1, 1)), *end = text;
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if ((intptr_t)converter == -1 || iconv(converter, &bytes, &size, &end, &room) == (size_t)-1)
    exit(cli_fail(CLI_USAGE_ERROR, "cannot read %s as UTF-16: save it as UTF-8", path));
  iconv_close(converter);
  return text;
}

/* As gcc and clang read them: a backslash escapes, even within either kind of quotes. */
bool words_read(const char *path, struct words *out) {
  char *at;
  size_t size;
  if (lt_file_read(path, &at, &size))
    return false;
  at = decode(path, compile_keep(at), size);
  while (*(at += strspn(at, " \t\r\n"))) {
    char *end = at, quote = 0;
    words_add(out, at);
    for (; *at && (quote || !strchr(" \t\r\n", *at)); at++)
      if (*at == '\\' && at[1])
        *end++ = *++at;
      else if (*at == quote)
        quote = 0;
      else if (!quote && (*at == '"' || *at == '\''))
        quote = *at;
      else
        *end++ = *at;
    at += *at != '\0';
    *end = '\0';
  }
  return true;
}
