/* The commands of the `lighter` tool. Each is implemented by command.c in the folder of its name.
 *
 * A command takes its arguments as main does, with its own name in argv[0], and may change argv. It
 * returns the tool's exit status, unless it exits or replaces the process first. Only one command
 * runs in a process, and the tool's own code runs on the main thread alone. */
#pragma once

int cli_compile(int argc, char **argv); /* cc, c++ and fortran */
int cli_info(int argc, char **argv);
int cli_inspect(int argc, char **argv);
int cli_run(int argc, char **argv);
int cli_selftest(int argc, char **argv);
