/* The file of a profile or a trace, which no other process of the same run writes. One thread at a
 * time may use an output. */
#pragma once
#include <sys/types.h>

#include "base/files.h"
#include "base/json.h"

struct lt_output {
  const char *variable; /* that named it */
  bool is_open;
  bool is_stream; /* a pipe or a terminal, so what has been written stays */
  int file;
  dev_t device;
  ino_t inode;
  off_t length;
  struct lt_path path;
  char run[17]; /* the writer has to put this in the file's first 200 bytes */
};

/* Expands %r, %p and %% in `name`. Takes a name beside that one if it belongs to another process.
 * Leaves the file's bytes alone, and sets `path` even on failure. */
lt_status lt_output_open(struct lt_output *output, const char *name);

/* Makes a file in the folder for temporary ones. */
lt_status lt_output_open_temporary(struct lt_output *output, const char *stem);

/* Appends `text`. A file then ends with `ending`, which the next call writes over; a stream does
 * not get it. A failure leaves a file as the last call did, if it can. */
lt_status lt_output_append(struct lt_output *output, const char *text, const char *ending);

/* Leaves the file to the parent, in a child that was forked. */
void lt_output_disown(struct lt_output *output);

/* Opens the document's object, and writes what every format begins with. */
void lt_output_begin_json(const struct lt_output *output, struct lt_json *json, const char *format,
                          unsigned version);

/* "solver", or "solver (rank 3)". */
const char *lt_process_name(void);
