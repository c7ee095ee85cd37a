/* The text of OpenMP directives, for what clang 22 parses and then forgets. clang.cfg has clang
 * record where each construct is, with or without -g. */
#pragma once
#include <llvm-c/Types.h>
#include <stdbool.h>

#include "compiler/passes/common/ir.h"

/* Where the construct is that a call of the runtime passes `ident` for. The line is 0 if that is
 * unknown, or if `ident` is some other value. */
struct ir_place ir_place_of_ident(LLVMValueRef ident);

/* Where the variable is declared that a map's name, as clang gives it to the runtime, starts with.
 */
struct ir_place ir_place_of_declaration(LLVMValueRef name);

/* The source file that was read last. Starts as {0}. */
struct ir_source {
  char *path, *text;
  size_t *line_starts, line_count;
};

/* The `#pragma omp` directive that includes that line, without comments or white space, as
 * "#pragmaomptarget...". It is empty if there is none to be read. The caller frees it. */
char *ir_directive_at(struct ir_source *source, struct ir_place place);
void ir_source_free(struct ir_source *source);

/* What follows the bracket or parenthesis that closes the one at `text`, or the text's end. */
const char *ir_skip_group(const char *text);

/* What follows the next `name` that is outside all parentheses and is followed by one, or null. */
const char *ir_find_clause(const char *text, const char *name);
