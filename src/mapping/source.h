/* Source locations and the names of mapped data, for messages. Each compiler records them in its
 * own way, so the engine keeps the compiler's record and has the front end decode it only when
 * there is something to say. Any thread may call, and nothing here fails. */
#pragma once
#include "base/base.h"

/* A part of a string, which need not end with a NUL. Print it with "%.*s". */
struct lt_substring {
  int length;
  const char *text; /* never null */
};

/* The texts are empty, and the line is 0, where the compiler does not say. */
struct lt_location {
  struct lt_substring file, function;
  unsigned line;
};

/* Reads one compiler's records, which are never null. The results point into the records. */
struct lt_source_decoder {
  struct lt_location (*location)(const void *record);
  struct lt_substring (*expression)(const void *name); /* as the clause has it, such as "a[0:n]" */
};

/* Where a construct is. The record lies in the program's memory, and lasts until its library is
 * closed. It is null for a call of a routine, and then the decoder may be too. */
struct lt_source {
  const struct lt_source_decoder *decoder;
  const void *record;
};

static inline struct lt_location lt_source_location(struct lt_source source) {
  return source.record ? source.decoder->location(source.record)
                       : (struct lt_location){{0, ""}, {0, ""}, 0};
}

/* `name` is the record of an item of the construct at `source`, or null. */
static inline struct lt_substring lt_source_expression(struct lt_source source, const void *name) {
  return name ? source.decoder->expression(name) : (struct lt_substring){0, ""};
}

/* A phrase for a message. Long paths and names are cut to fit. */
struct lt_label {
  char text[400];
};

/* "solver.c:41", or "" if the program has no debug information. */
struct lt_label lt_source_label(struct lt_source source);

/* "'a[0:n]' (800 bytes at 0x1000 to 0x1320)", or with no name "the 800 bytes at ...". */
struct lt_label lt_data_label(struct lt_source source, const void *name, uintptr_t begin,
                              size_t size);

/* Logs a warning that starts with the location. */
LT_COLD LT_PRINTF(2, 3) void lt_source_warn(struct lt_source source, const char *format, ...);
