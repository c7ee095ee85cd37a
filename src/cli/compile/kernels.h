/* Compiles a lighter/kernel.h source into an image, for `lighter cc --kernels`. */
#pragma once
#include "cli/compile/request.h"

/* Waits for the compilers, removes their intermediate files, and returns the exit status. */
int kernels_compile(const struct request *request);
