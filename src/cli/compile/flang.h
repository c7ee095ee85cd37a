/* Adds the options and environment variables that `lighter fortran` gives flang. */
#pragma once
#include "cli/compile/openmp_build.h"

/* They go before the user's options. If the source is standard input, this reads it to its end and
 * replaces it with a file in memory. */
void flang_add_options(struct openmp_build *build);
