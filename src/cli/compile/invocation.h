/* A run of a compiler: its command line and the environment variables that it needs. */
#pragma once
#include "cli/compile/request.h"

struct invocation {
  struct strings environment; /* NAME=value, for each variable that is added to the tool's own */
  struct strings command;     /* the compiler's path, and then its arguments */
};

void invocation_setenv(struct invocation *invocation, const char *name, const char *value);

/* Puts the invocation's variables into this process's environment, for its children. */
void invocation_export_environment(const struct invocation *invocation);

/* Runs the compiler, or only prints the command under --show, and returns the exit status. Unless
 * `must_return` is set, the compiler may replace this process. */
int invocation_run(const struct invocation *invocation, const struct request *request,
                   bool must_return);

/* Runs a program by its path, waits for it, and returns the exit status. A long command is passed
 * in a response file, so the program must be able to read one. */
int command_run(const struct strings *command);
