/* Support for build systems that configure first and build later, by when LIGHTER_OFFLOAD_ARCH may
 * no longer be set. */
#pragma once
#include "cli/compile/request.h"
#include "cli/compile/targets.h"

/* If CMake is identifying the compiler, saves LIGHTER_OFFLOAD_ARCH in its build folder. */
void build_system_save_targets(void);

/* Returns the saved value if the command belongs to such a CMake build, and otherwise null. */
const char *build_system_load_targets(const struct request *request);

/* Prints a note if the command runs in a configured build, and has no GPU target only
 * by default. */
void build_system_warn_if_no_gpu(const struct targets *targets);
