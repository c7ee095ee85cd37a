/* Compiles and links OpenMP programs. */
#pragma once
#include "cli/compile/request.h"

/* Returns the exit status, unless the compiler replaces this process. */
int openmp_compile(const struct request *request);
