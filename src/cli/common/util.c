/* Implements the tool's error messages, its checked allocation and the search for its prefix. */
#include "cli/common/util.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

int cli_fail(int status, const char *format, ...) {
  char *text;
  va_list arguments;
  va_start(arguments, format);
  int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  for (int i = 0; i < length; i++)
    if (iscntrl((unsigned char)text[i]) && text[i] != '\n')
      text[i] = '?';

  /* The message is printed in one write, so that those of several MPI ranks do not mix. */
  fprintf(stderr, "lighter: %s\n", length < 0 ? "out of memory" : text);
  if (length >= 0)
    free(text);
  return status;
}

const char *cli_prefix(void) {
  static char *prefix;
  if (prefix)
    return prefix;
  prefix = realpath("/proc/self/exe", NULL);
  if (!prefix) /* there is no /proc, so this takes the path that was given to execve */
    prefix = realpath((const char *)getauxval(AT_EXECFN), NULL);
  if (!prefix)
    exit(cli_fail(CLI_FAILED, "cannot find where it is installed: %s", strerror(errno)));
  for (int level = 0; level < 2 && strrchr(prefix, '/'); level++)
    *strrchr(prefix, '/') = '\0';
  return prefix;
}

void *cli_check_alloc(void *memory) {
  if (!memory)
    exit(cli_fail(CLI_FAILED, "out of memory"));
  return memory;
}

void cli_setenv(const char *name, const char *value) {
  if (setenv(name, value, 1) != 0)
    cli_check_alloc(NULL);
}

char *cli_vformat(const char *format, va_list arguments) {
  char *text;
  return cli_check_alloc(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *cli_format(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = cli_vformat(format, arguments);
  va_end(arguments);
  return text;
}
