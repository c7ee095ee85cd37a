/* The name of a file that the runtime will write when the program ends. */
#pragma once
#include "base/error.h"

/* Makes the name absolute, since the program may change its folder, and finds out now whether it
 * can be written. Leaves the file as it is. The caller frees *out. */
lt_status cli_output_file(const char *typed, char **out);
