/* Adds the options that `lighter cc` and `lighter c++` give clang. */
#pragma once
#include "cli/compile/openmp_build.h"

/* Adds the options that switch offloading on, which go before the user's. */
void clang_add_options(struct openmp_build *build);

/* Adds the options that must override the user's, and so go after them. */
void clang_add_overrides(struct openmp_build *build);
