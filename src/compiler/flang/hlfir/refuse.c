/* Prints and counts the errors with which edits refuse a program. */
#include "compiler/flang/hlfir/refuse.h"

#include <stdarg.h>
#include <stdio.h>

static unsigned refusals;

unsigned hlfir_refusal_count(void) { return refusals; }

__attribute__((format(printf, 2, 0))) static void refuse(struct hlfir_line line, const char *format,
                                                         va_list arguments) {
  refusals++;
  fprintf(stderr, "lighter: error: %s:%d: ", line.file, line.number);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
}

void hlfir_refuse(MlirOperation where, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  refuse(hlfir_line_of(where), format, arguments);
  va_end(arguments);
}

void hlfir_refuse_at(struct hlfir_line line, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  refuse(line, format, arguments);
  va_end(arguments);
}
