/* Reports errors in the user's code with their file and line, and counts them so that the pipeline
 * can fail the build. The functions are declared in ir.h. */
#include "compiler/passes/common/ir.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local unsigned refusals;

unsigned ir_refusal_count(void) { return refusals; }

unsigned ir_line_in_name(LLVMValueRef function) {
  unsigned line = 0;
  if (ir_name_starts(function, "__omp_offloading_"))
    for (const char *at = ir_name(function); (at = strstr(at, "_l")); at++)
      if (at[2] >= '0' && at[2] <= '9')
        line = (unsigned)strtoul(at + 2, NULL, 10);
  return line;
}

static LLVMValueRef function_at(LLVMValueRef where) {
  return LLVMIsAFunction(where) ? where : ir_function_of(where);
}

static struct ir_location location_of(LLVMValueRef where) {
  struct ir_location location = {.line = LLVMGetDebugLocLine(where)};
  if (location.line)
    location.file = LLVMGetDebugLocFilename(where, &location.file_length);
  if (location.file_length)
    return location;
  size_t length;
  const char *file = LLVMGetSourceFileName(LLVMGetGlobalParent(function_at(where)), &length);
  return (struct ir_location){file, (unsigned)length, ir_line_in_name(function_at(where))};
}

/* The message also names `function`, unless that is null. */
__attribute__((format(printf, 3, 0))) static void
refuse(struct ir_location location, LLVMValueRef function, const char *format, va_list arguments) {
  refusals++;
  fprintf(stderr, "lighter: error: %.*s:", (int)location.file_length, location.file);
  if (location.line)
    fprintf(stderr, "%u:", location.line);
  if (function)
    fprintf(stderr, " in %s:", ir_name(function));
  fputc(' ', stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
}

void ir_refuse(LLVMValueRef where, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  refuse(location_of(where), LLVMGetDebugLocLine(where) ? NULL : function_at(where), format,
         arguments);
  va_end(arguments);
}

void ir_refuse_at(struct ir_location location, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  refuse(location, NULL, format, arguments);
  va_end(arguments);
}
