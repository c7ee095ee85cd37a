/* Implements source.h by scanning the source text. flang has already parsed the directives, so they
 * are well formed. */
#include "compiler/flang/hlfir/source.h"

#include <stdlib.h>
#include <string.h>

#include "compiler/flang/hlfir/operations.h"

static struct hlfir_source_reader reader;

void hlfir_source_set_reader(struct hlfir_source_reader source) { reader = source; }

/* For a line in an included file, the line's own location is the first part of a fused location. */
static struct hlfir_line line_at(MlirLocation location) {
  if (mlirLocationIsAFileLineColRange(location))
    return (struct hlfir_line){
        mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(location)).data,
        mlirLocationFileLineColRangeGetStartLine(location)};
  if (mlirLocationIsAName(location))
    return line_at(mlirLocationNameGetChildLoc(location));
  if (!mlirLocationIsAFused(location) || !mlirLocationFusedGetNumLocations(location))
    return (struct hlfir_line){"", 0};
  MlirLocation *parts = hlfir_allocate(mlirLocationFusedGetNumLocations(location), sizeof *parts);
  mlirLocationFusedGetLocations(location, parts);
  struct hlfir_line line = line_at(parts[0]);
  free(parts);
  return line;
}

struct hlfir_line hlfir_line_of(MlirOperation operation) {
  return line_at(mlirOperationGetLocation(operation));
}

static struct hlfir_directive *read_directives(void) {
  static const char start[] = "!$omp";
  struct hlfir_directive *first = NULL;
  MlirStringRef source = reader.text();
  for (const char *at = source.data, *end = at + source.length, *stop; at < end; at = stop + 1) {
    stop = memchr(at, '\n', (size_t)(end - at));
    stop = stop ? stop : end;
    const char *mark = memchr(at, '!', (size_t)(stop - at));
    if (!mark)
      continue;
    struct hlfir_directive *directive = hlfir_allocate(1, sizeof *directive + (size_t)(stop - at));
    for (char *text = directive->text; at < stop; at++)
      if (*at != ' ')
        *text++ = *at;
    if (strncmp(directive->text, start, strlen(start)) != 0) {
      free(directive);
      continue;
    }
    directive->line = reader.line_of(mark);
    directive->earlier = first;
    first = directive;
  }
  return first;
}

const struct hlfir_directive *hlfir_directives(void) {
  static struct hlfir_directive *directives;
  static bool are_read;
  if (!are_read)
    directives = read_directives();
  are_read = true;
  return directives;
}

const char *hlfir_directive_of(MlirOperation operation) {
  struct hlfir_line line = hlfir_line_of(operation);
  for (const struct hlfir_directive *directive = hlfir_directives(); directive;
       directive = directive->earlier)
    if (directive->line.number == line.number &&
        !strcmp(basename(directive->line.file), basename(line.file)))
      return directive->text;
  return "";
}

MlirStringRef hlfir_next_clause(const char **clauses, const char *name) {
  size_t length = strlen(name);
  for (const char *start = *clauses, *open; (open = strchr(start, '(')); start = *clauses) {
    const char *close = open + 1;
    for (int depth = 1; *close && (depth += (*close == '(') - (*close == ')'));)
      close++;
    *clauses = close;
    if ((size_t)(open - start) >= length && !memcmp(open - length, name, length))
      return mlirStringRefCreate(open + 1, (size_t)(close - open - 1));
  }
  return (MlirStringRef){0};
}

bool hlfir_clause_has(const char *directive, const char *name, MlirStringRef word) {
  for (MlirStringRef list; (list = hlfir_next_clause(&directive, name)).data;)
    for (const char *at = list.data; at < list.data + list.length; at += strcspn(at, ",:)") + 1)
      if (mlirStringRefEqual(mlirStringRefCreate(at, strcspn(at, ",:)")), word))
        return true;
  return false;
}
