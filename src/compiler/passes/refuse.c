/* Errors in the user's code, and where in the source they are. */
#include "compiler/passes/ir.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local unsigned refusals;

unsigned ir_refusals(void) { return refusals; }

/* A target region's functions have its line in their names: __omp_offloading_1_2_main_l42. */
static unsigned line_in_name(LLVMValueRef function) {
  unsigned line = 0;
  if (ir_name_starts(function, "__omp_offloading_"))
    for (const char *at = ir_name(function); (at = strstr(at, "_l")); at++)
      if (at[2] >= '0' && at[2] <= '9')
        line = (unsigned)strtoul(at + 2, NULL, 10);
  return line;
}

static void print_place(LLVMValueRef where) {
  LLVMValueRef function = LLVMIsAFunction(where) ? where : ir_function_of(where);
  unsigned length = 0, line = LLVMGetDebugLocLine(where);
  const char *file = line ? LLVMGetDebugLocFilename(where, &length) : NULL;
  if (!length) {
    size_t size;
    file = LLVMGetSourceFileName(LLVMGetGlobalParent(function), &size);
    length = (unsigned)size;
    line = line_in_name(function);
  }
  if (line)
    fprintf(stderr, "%.*s:%u: ", (int)length, file, line);
  else
    fprintf(stderr, "%.*s: in %s: ", (int)length, file, ir_name(function));
}

void ir_refuse(LLVMValueRef where, const char *format, ...) {
  refusals++;
  fputs("lighter: error: ", stderr);
  print_place(where);
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  fputc('\n', stderr);
}
