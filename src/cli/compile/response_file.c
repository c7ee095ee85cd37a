/* Implements response files with the quoting of gcc and clang, in which a backslash escapes the
 * next character even inside either kind of quotes. */
#include "cli/compile/response_file.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"

/* Returns a file's text as UTF-8. Like clang, this accepts a byte-order mark, and UTF-16
 * after one. */
static char *decode(const char *path, char *bytes, size_t size) {
  if (string_starts_with(bytes, "\xef\xbb\xbf"))
    return bytes + 3;
  if (!string_starts_with(bytes, "\xff\xfe") && !string_starts_with(bytes, "\xfe\xff"))
    return bytes;
  size_t room = 2 * size;
  char *text = keep_until_exit(calloc(room + 1, 1)), *end = text;
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if ((intptr_t)converter == -1 || iconv(converter, &bytes, &size, &end, &room) == (size_t)-1)
    exit(cli_fail(CLI_USAGE_ERROR, "cannot read %s as UTF-16: save it as UTF-8", path));
  iconv_close(converter);
  return text;
}

bool response_file_read(const char *path, struct strings *out) {
  char *at;
  size_t size;
  if (lt_file_read(path, &at, &size))
    return false;
  at = decode(path, keep_until_exit(at), size);
  while (*(at += strspn(at, " \t\r\n"))) {
    char *end = at, quote = 0;
    strings_add(out, at);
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

struct strings response_file_wrap(const struct strings *command, const char *path) {
  FILE *file = fopen(path, "we");
  for (size_t i = 1; file && i < command->count; i++) {
    fputc('"', file);
    for (const char *at = command->items[i]; *at; at++)
      fprintf(file, "%s%c", strchr("\"\\", *at) ? "\\" : "", *at);
    fputs("\"\n", file);
  }
  if (!file || ferror(file) || fclose(file))
    exit(cli_fail(CLI_FAILED, "cannot write a response file: %s", strerror(errno)));
  struct strings shorter = {0};
  STRINGS_ADD(&shorter, command->items[0], string_format("@%s", path));
  return shorter;
}
