/* Decodes the compilers' records, which are fields between semicolons:
 * ";file;function;line;column;;" for a location, and ";expression;file;line;column;;" for the name
 * of mapped data. */
#include "omp/common/source.h"

#include <stdlib.h>
#include <string.h>

#include "omp/common/exports.h"

LT_THREAD_LOCAL const void *lt_omp_caller;

/* Returns an empty field if it is missing or "unknown". */
static struct lt_substring field(const char *record, int index) {
  for (int i = 0; record && i <= index; i++) {
    record = strchr(record, ';');
    if (record)
      record++;
  }
  if (!record || !strncmp(record, "unknown;", 8))
    return (struct lt_substring){0, ""};
  return (struct lt_substring){(int)strcspn(record, ";"), record};
}

static struct lt_location decode_location(const void *where) {
  const char *record = ((const struct tgt_ident *)where)->source;
  struct lt_location location = {field(record, 0), field(record, 1),
                                 (unsigned)strtoul(field(record, 2).text, NULL, 10)};
  /* Where flang names no file, the procedure is the best that there is. */
  if (!strncmp(location.file.text, "FIRModule;", strlen("FIRModule;")))
    location.file = location.function;
  return location;
}

/* flang puts the file's absolute path before the expression. */
static struct lt_substring decode_expression(const void *name) {
  struct lt_substring first = field(name, 0);
  return *first.text == '/' ? field(name, 1) : first;
}

const struct lt_source_decoder lt_omp_source_decoder = {decode_location, decode_expression};
