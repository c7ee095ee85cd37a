/* The source's directives, for what flang's lowering does not pass on. */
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

/* Where an operation came from. */
struct hlfir_line hlfir_line_of(MlirOperation operation);

struct hlfir_directive {
  struct hlfir_directive *earlier;
  struct hlfir_line line;
  char text[]; /* without blanks */
};

/* The file's last OpenMP directive, or null. */
const struct hlfir_directive *hlfir_directives(void);

/* The directive that an operation was made from, without blanks. Empty if there is none. */
const char *hlfir_directive_of(MlirOperation operation);

/* What is inside the parentheses of the first clause of that name in `*clauses`, which moves past
 * it. The data is null if there is no such clause. */
MlirStringRef hlfir_next_clause(const char **clauses, const char *name);

/* Whether a clause of that name has the word among its arguments. */
bool hlfir_clause_has(const char *directive, const char *name, MlirStringRef word);
