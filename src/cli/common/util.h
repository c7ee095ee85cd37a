/* Exit statuses, error messages, allocation and the install prefix, for all of the tool's commands.
 * The tool exits when it runs out of memory, so nothing here returns null. */
#pragma once
#include "base/text.h"

/* Exit statuses. A command that runs another program exits with that program's status. */
enum { CLI_FAILED = 1, CLI_USAGE_ERROR = 2, CLI_CANNOT_RUN = 126, CLI_NOT_FOUND = 127 };

/* Prints "lighter: " and the message to standard error, and returns `status`. */
LT_PRINTF(2, 3) int cli_fail(int status, const char *format, ...);

/* Returns the folder that holds the tool's bin and lib, with symbolic links resolved. The string
 * lasts as long as the process. Exits if the folder cannot be found. */
const char *cli_prefix(void);

/* Takes the result of malloc or a similar call. Exits if that is null, and otherwise returns it. */
__attribute__((returns_nonnull)) void *cli_check_alloc(void *memory);

/* Sets an environment variable of this process, replacing any value that it had. */
void cli_setenv(const char *name, const char *value);

/* These format a new string, which the caller frees. */
LT_PRINTF(1, 2) __attribute__((returns_nonnull)) char *cli_format(const char *format, ...);
LT_PRINTF(1, 0)
__attribute__((returns_nonnull)) char *cli_vformat(const char *format, va_list arguments);
