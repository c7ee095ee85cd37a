/* Resolves the name of a profile or trace file, which the runtime will write in the program. */
#pragma once
#include "base/error.h"

/* Checks that the file can be written, and makes its name absolute, since the program may change
 * its working directory. On success the caller frees *out; on failure nothing is held. */
lt_status run_output_file_resolve(const char *typed, char **out);
