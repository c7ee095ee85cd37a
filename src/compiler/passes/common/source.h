/* Reads the text of OpenMP directives from the source file, for clauses that clang 22 parses and
 * then drops. clang.cfg makes clang record each construct's location, with or without -g. */
#pragma once
#include <llvm-c/Types.h>
#include <stdbool.h>

#include "compiler/passes/common/ir.h"

/* Returns the location in the `ident_t` that a construct passes to the runtime. The line is 0 if it
 * is unknown, or if `ident` is some other value. */
struct ir_location ir_location_of_ident(LLVMValueRef ident);

/* Returns where a mapped variable is declared. `name` is the string that clang passes to the
 * runtime to describe the map. */
struct ir_location ir_location_of_declaration(LLVMValueRef name);

/* A cache of the source file that was read last. Initialise with {0}. */
struct ir_source {
  char *path, *text;
  size_t *line_starts, line_count;
};

/* Returns the `#pragma omp` directive that covers that line, without comments or white space, as in
 * "#pragmaomptarget...". The result is empty if there is no directive or the file cannot be read.
 * The caller frees it. */
char *ir_directive_at(struct ir_source *source, struct ir_location location);
void ir_source_free(struct ir_source *source);

/* `text` points to a bracket or a parenthesis. Returns what follows the matching one, or the end of
 * the text. */
const char *ir_skip_brackets(const char *text);

/* Finds the next clause `name(` outside all parentheses. Returns a pointer to its opening
 * parenthesis, or null. */
const char *ir_find_clause(const char *text, const char *name);
