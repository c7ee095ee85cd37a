/* A whole file, for reading. */
#pragma once
#include "base/error.h"

struct cli_input {
  void *bytes;
  size_t size;
  bool is_mapped;
};

/* Takes a regular file or a pipe, and "-" for standard input. An error does not name the file. */
lt_status cli_input_open(const char *path, struct cli_input *out);
void cli_input_close(struct cli_input *input);
