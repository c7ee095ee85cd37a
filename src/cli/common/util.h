/* What the commands of the `lighter` tool share. */
#pragma once
#include "base/text.h"

/* Exit statuses. A command that runs another program ends as that program does. */
enum { CLI_FAILED = 1, CLI_MISUSED = 2, CLI_CANNOT_RUN = 126, CLI_NOT_FOUND = 127 };

/* Each takes the arguments from its own name on, and returns the exit status. */
int cli_compile(int argc, char **argv);
int cli_info(int argc, char **argv);
int cli_inspect(int argc, char **argv);
int cli_run(int argc, char **argv);
int cli_selftest(int argc, char **argv);

/* Prints "lighter: " and the message to standard error, and returns `status`. */
LT_PRINTF(2, 3) int cli_fail(int status, const char *format, ...);

/* The folder that holds the tool's bin and lib, with no link in it. Ends the tool if unknown. */
const char *cli_prefix(void);

/* Gives back what malloc or a relative returned, and ends the tool if that is null. */
__attribute__((returns_nonnull)) void *cli_allocated(void *memory);

/* The caller frees the result. */
LT_PRINTF(1, 2) __attribute__((returns_nonnull)) char *cli_format(const char *format, ...);
LT_PRINTF(1, 0)
__attribute__((returns_nonnull)) char *cli_vformat(const char *format, va_list arguments);
