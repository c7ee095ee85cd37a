/* Loads the whole of a file into memory, for reading. */
#pragma once
#include "base/error.h"

struct cli_input {
  void *bytes;
  size_t size;
  bool is_mapped;
};

/* `path` is a regular file, a pipe, or "-" for standard input. Blocks until a pipe ends. On success
 * the caller closes *out; on failure nothing is held, and the error does not name the file. */
lt_status cli_input_open(const char *path, struct cli_input *out);
void cli_input_close(struct cli_input *input);
