/* Finds the programs and files that a build needs. If one is missing, these functions exit with
 * CLI_NOT_FOUND and say which package has it. */
#pragma once
#include "base/tools.h"
#include "cli/compile/strings.h"

/* Prints the error and exits, unless `error` is null. */
void exit_on_error(lt_status error);

/* Returns the tool's path. */
const char *tools_find(enum lt_tool tool);

/* Exits if the compiler belongs to another version of LLVM. It runs the compiler to ask, if the
 * path does not show the version. */
void tools_require_version(const char *compiler);

/* Returns the path of a file that Lighter installs under lib/lighter. */
const char *tools_installed_file(const char *name);
