/* Refuses clauses that clang 22 accepts and then ignores or garbles. They leave no trace in the IR,
 * so they cannot be repaired. The pass finds them in the source text of each compiled construct's
 * directive. */
#include <stdlib.h>
#include <string.h>

#include "compiler/passes/common/source.h"
#include "compiler/passes/passes.h"

enum { PUSH_NAME = 5 }; /* an argument of __tgt_push_mapper_component */

static bool starts(const char *text, const char *prefix) {
  return !strncmp(text, prefix, strlen(prefix));
}

/* Whether `word` begins an argument of a clause of that name. */
static bool has_modifier(const char *directive, const char *name, const char *word) {
  for (const char *clause = directive; (clause = ir_find_clause(clause, name));) {
    const char *end = ir_skip_brackets(clause);
    for (; clause < end; clause++)
      if ((*clause == '(' || *clause == ',') && starts(clause + 1, word))
        return true;
  }
  return false;
}

/* One directive yields several locations in a row. `last` keeps it from being refused for each. */
static void check(struct ir_source *source, struct ir_location location, struct ir_location *last) {
  if (!location.line || (location.line == last->line && location.file_length == last->file_length &&
                         !memcmp(location.file, last->file, location.file_length)))
    return;
  *last = location;
  char *directive = ir_directive_at(source, location);
  const char *nowait = ir_find_clause(directive, "nowait");
  if (nowait && !starts(nowait, "(1)") && !starts(nowait, "(true)"))
    ir_refuse_at(location,
                 "clang 22 ignores the argument of `nowait`; write `nowait` alone, and wait "
                 "with `taskwait` or `barrier` where the condition is false");
  if (has_modifier(directive, "when", "target_device="))
    ir_refuse_at(location, "clang 22 never chooses a `target_device` variant of a metadirective; "
                           "choose between the directives with an `if` statement");
  if (has_modifier(directive, "map", "iterator(") || has_modifier(directive, "to", "iterator(") ||
      has_modifier(directive, "from", "iterator("))
    ir_refuse_at(location, "clang 22 cannot map or update through an `iterator`; write an array "
                           "section, or put the directive in a loop");
  free(directive);
}

void lt_refuse_lost_clauses(LLVMModuleRef module) {
  struct ir_source source = {0};
  struct ir_location last = {0};
  IR_EACH_GLOBAL (global, module)
    check(&source, ir_location_of_ident(global), &last);
  /* A mapper has no ident_t, but its variable is declared within its directive. */
  struct ir_list pushes = ir_calls_of(LLVMGetNamedFunction(module, "__tgt_push_mapper_component"));
  IR_EACH (push, pushes)
    check(&source, ir_location_of_declaration(LLVMGetOperand(push, PUSH_NAME)), &last);
  ir_list_free(&pushes);
  ir_source_free(&source);
}
