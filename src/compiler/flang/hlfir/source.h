/* Reads OpenMP directives from the source text, for the details that flang's lowering drops. The
 * strings and directives that these functions return last until the compilation ends. */
#pragma once
#include <mlir-c/IR.h>

struct hlfir_line {
  const char *file;
  int number;
};

/* Access to the source text, which only flang's C++ interface offers. */
struct hlfir_source_reader {
  /* Returns the file as flang's parser reads it: preprocessed, in lower case, with each statement
   * or directive on one line. */
  MlirStringRef (*text)(void);
  /* Returns the file and line that a character of that text came from. */
  struct hlfir_line (*line_of)(const char *character);
};

/* The plugin calls this before any edit runs. */
void hlfir_source_set_reader(struct hlfir_source_reader source);

/* Returns the source line of an operation. The file is empty if the operation has no location. */
struct hlfir_line hlfir_line_of(MlirOperation operation);

struct hlfir_directive {
  struct hlfir_directive *earlier;
  struct hlfir_line line;
  char text[]; /* without blanks */
};

/* Returns the file's last OpenMP directive, from which `earlier` leads to all others, or null. */
const struct hlfir_directive *hlfir_directives(void);

/* Returns the directive that an operation was lowered from, without blanks, or an empty string. */
const char *hlfir_directive_of(MlirOperation operation);

/* Finds the first clause of that name in `*clauses`, advances `*clauses` past it, and returns the
 * text between its parentheses. The result's `data` is null if there is no such clause. */
MlirStringRef hlfir_next_clause(const char **clauses, const char *name);

/* Whether a clause of that name has the word among its arguments. */
bool hlfir_clause_has(const char *directive, const char *name, MlirStringRef word);
