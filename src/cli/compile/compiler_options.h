/* What the driver knows about individual options of clang and flang. */
#pragma once
#include "cli/compile/strings.h"

/* Returns whether the option's value is the next argument, as in `-o FILE`. */
bool option_takes_value(const char *option);

/* Returns whether the option is meant for host code alone: hardening, instrumentation or the layout
 * of objects. clang would also pass it to the device compilers, which fail on it. */
bool option_is_for_host(const char *option);

/* Appends one of the user's arguments to an OpenMP compiler's command. --whole-archive is rewritten
 * so that only the host's linker obeys it. */
void option_forward(struct strings *command, const char *arg);
