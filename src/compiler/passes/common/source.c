/* Implements source.h: parses clang's location strings, and extracts directives from source
 * files. */
#include "compiler/passes/common/source.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { IDENT_TEXT = 4 };

/* Returns the semicolon of that number, counted from the end because a file name may contain
 * some. */
static const char *separator(const char *text, int number) {
  const char *found = text ? text + strlen(text) : NULL;
  while (found && number--)
    found = memrchr(text, ';', (size_t)(found - text));
  return found;
}

/* Both kinds of text end in ";line;column;;". The file's name lies between the two separators. */
static struct ir_location location_between(const char *text, const char *before,
                                           const char *after) {
  if (!before || !after || before >= after)
    return (struct ir_location){0};
  return (struct ir_location){before + 1, (unsigned)(after - before - 1),
                              (unsigned)strtoul(separator(text, 4) + 1, NULL, 10)};
}

/* The text starts with ";file;function". */
struct ir_location ir_location_of_ident(LLVMValueRef ident) {
  LLVMValueRef global = LLVMIsAGlobalVariable(ir_strip_casts(ident));
  LLVMValueRef fields = global ? LLVMIsAConstantStruct(LLVMGetInitializer(global)) : NULL;
  const char *type = fields ? LLVMGetStructName(LLVMTypeOf(fields)) : NULL;
  const char *text = type && !strcmp(type, "struct.ident_t")
                         ? ir_string(LLVMGetOperand(fields, IDENT_TEXT))
                         : NULL;
  return location_between(text, text, separator(text, 5));
}

/* The text starts with ";item;file". */
struct ir_location ir_location_of_declaration(LLVMValueRef name) {
  const char *text = ir_string(name);
  return location_between(text, text && *text ? strchr(text + 1, ';') : NULL, separator(text, 4));
}

void ir_source_free(struct ir_source *source) {
  free(source->path);
  free(source->text);
  free(source->line_starts);
  *source = (struct ir_source){0};
}

static void read_file(struct ir_source *source, struct ir_location location) {
  ir_source_free(source);
  source->path = memcpy(ir_allocate(location.file_length, 1), location.file, location.file_length);
  FILE *file = fopen(source->path, "re");
  if (!file)
    return;
  size_t capacity = 0;
  ssize_t size = getdelim(&source->text, &capacity, '\0', file);
  fclose(file);
  source->line_starts = ir_allocate(size > 0 ? (size_t)size : 0, sizeof *source->line_starts);
  for (ssize_t i = 0; i < size; i++)
    if (!i || source->text[i - 1] == '\n')
      source->line_starts[source->line_count++] = (size_t)i;
}

/* Whether a backslash continues the line that ends at `line_break`. */
static bool is_escaped(const char *text, const char *line_break) {
  while (line_break > text && line_break[-1] != '\n' && isspace((unsigned char)line_break[-1]))
    line_break--;
  return line_break > text && line_break[-1] == '\\';
}

/* Copies a logical line to `out`, unless that is null, without comments or white space. Returns the
 * length. */
static size_t strip_line(const char *text, char *out) {
  size_t length = 0;
  for (const char *next = text; *next && (*next != '\n' || is_escaped(text, next)); next++) {
    if (next[0] == '/' && next[1] == '/')
      break;
    const char *comment_end = next[0] == '/' && next[1] == '*' ? strstr(next + 2, "*/") : NULL;
    if (comment_end) {
      next = comment_end + 1;
    } else if (!isspace((unsigned char)*next) && *next != '\\') {
      if (out)
        out[length] = *next;
      length++;
    }
  }
  return length;
}

char *ir_directive_at(struct ir_source *source, struct ir_location location) {
  static const char opening[] = "#pragmaomp";
  if (location.line && (!source->path || strlen(source->path) != location.file_length ||
                        memcmp(source->path, location.file, location.file_length) != 0))
    read_file(source, location);
  const char *text = "";
  if (location.line && location.line <= source->line_count) {
    size_t line = location.line - 1;
    while (line && is_escaped(source->text, source->text + source->line_starts[line] - 1))
      line--;
    text = source->text + source->line_starts[line];
  }
  char *directive = ir_allocate(strip_line(text, NULL), 1);
  strip_line(text, directive);
  if (strncmp(directive, opening, strlen(opening)) != 0)
    *directive = '\0';
  return directive;
}

const char *ir_skip_brackets(const char *text) {
  int depth = 0;
  do
    depth += (*text == '(' || *text == '[') - (*text == ')' || *text == ']');
  while (*++text && depth > 0);
  return text;
}

const char *ir_find_clause(const char *text, const char *name) {
  size_t length = strlen(name);
  for (; *text; text = *text == '(' ? ir_skip_brackets(text) : text + 1)
    if (!strncmp(text, name, length) && text[length] == '(')
      return text + length;
  return NULL;
}
