/* Reads and writes response files, which hold a compiler's arguments and are named as @FILE. */
#pragma once
#include "cli/compile/strings.h"

/* Appends the file's arguments to *out, and leaves any @FILE among them unexpanded. Returns false,
 * with *out unchanged, if the file cannot be read. */
bool response_file_read(const char *path, struct strings *out);

/* Writes the arguments of `command` to the file `path`, and returns the command `PROGRAM @path`. */
struct strings response_file_wrap(const struct strings *command, const char *path);
