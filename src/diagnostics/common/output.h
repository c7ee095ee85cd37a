/* The output file of a profile or a trace. The processes of one run, such as MPI ranks and forked
 * children, each get a file of their own. Only one thread may use an output at a time, and any call
 * may block on the file. */
#pragma once
#include <sys/types.h>

#include "base/files.h"
#include "base/json.h"

/* The caller sets `variable`, and the rest starts as zeros. */
struct lt_output {
  const char *variable; /* the environment variable that holds the file's name */
  bool is_open;
  bool is_stream; /* not a regular file, or a standard stream: nothing can be written over */
  int file;
  dev_t device; /* these two show whether the descriptor still refers to our file */
  ino_t inode;
  off_t length; /* where the next text goes; set it to 0 to replace the file's contents */
  struct lt_path path;

  /* The run's ID. The caller must write it within the file's first 200 bytes, which is how later
   * processes of the run see that the file is taken. */
  char run[17];
};

/* Opens the file `name`, after expanding %r, %p and %%. If another process of the run has that
 * file, it adds a suffix to the name. It does not truncate the file. After a failure, `path` is the
 * last name that it tried. */
lt_status lt_output_open(struct lt_output *output, const char *name);

/* Creates a new file in the folder for temporary files, whose name starts with `stem`. */
lt_status lt_output_open_temporary(struct lt_output *output, const char *stem);

/* Appends `text`, and then `ending`, which the next call writes over. A stream gets no `ending`.
 * After a failure the output is still open, and a file has been restored, if possible, to how the
 * last call left it. */
lt_status lt_output_append(struct lt_output *output, const char *text, const char *ending);

/* Closes the descriptor, if there is one, and writes nothing. A forked child calls this to leave
 * the file to its parent. */
void lt_output_close(struct lt_output *output);

/* Opens a JSON document's outer object, and writes the members that all formats begin with. */
void lt_output_begin_json(const struct lt_output *output, struct lt_json *json, const char *format,
                          unsigned version);

/* Returns "solver" or "solver (rank 3)", in static memory. Any thread may call. */
const char *lt_process_name(void);
