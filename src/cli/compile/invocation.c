/* Starts the compiler, and works around the system's limit on the length of a command line. */
#include "cli/compile/invocation.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/compile/compiler_options.h"
#include "cli/compile/response_file.h"
#include "cli/compile/tools.h"

/* Linux allows at least twice this for arguments and environment together, or for one argument. */
enum { MAX_COMMAND_SIZE = 64 * 1024 };

static size_t command_size(const struct strings *command) {
  size_t size = 0;
  for (size_t i = 0; i < command->count; i++)
    size += strlen(command->items[i]) + 1 + sizeof(char *);
  return size;
}

/* Returns only if the program cannot be started. */
static int exec_as_given(const struct strings *command) {
  execv(command->items[0], (char *const *)command->items);
  return cli_fail(CLI_CANNOT_RUN, "cannot run %s: %s", command->items[0], strerror(errno));
}

static int run_as_given(const struct strings *command) {
  int status = 0;
  fflush(NULL);
  pid_t child = fork();
  if (!child)
    _exit(exec_as_given(command));
  if (child < 0 || waitpid(child, &status, 0) < 0)
    return cli_fail(CLI_CANNOT_RUN, "cannot run %s: %s", command->items[0], strerror(errno));
  if (WIFEXITED(status))
    return WEXITSTATUS(status);
  return cli_fail(CLI_FAILED, "%s failed: %s", command->items[0], strsignal(WTERMSIG(status)));
}

/* A command that is too long for the system goes through a response file. */
int command_run(const struct strings *command) {
  if (command_size(command) <= MAX_COMMAND_SIZE)
    return run_as_given(command);
  struct lt_path folder;
  exit_on_error(lt_scratch_make(&folder));
  struct strings shorter = response_file_wrap(command, string_format("%s/arguments", folder.text));
  int status = run_as_given(&shorter);
  lt_scratch_remove(folder.text);
  return status;
}

/* clang's linker wrapper cannot start the linker with more than the system allows. So this copies
 * the command to *out, and replaces each long sequence of objects with one thin archive in
 * `folder`, which is linked whole. Returns an exit status. */
static int archive_objects(const struct invocation *invocation, const char *folder,
                           struct strings *out) {
  enum { MIN_OBJECTS = 16 };
  const char *archiver =
      string_format("%s/llvm-ar", lt_path_above(invocation->command.items[0], 1).text);
  strings_add(out, invocation->command.items[0]);
  for (const char *const *arg = invocation->command.items + 1; *arg;) {
    struct strings objects = {0}, command = {0};
    while (*arg && (*arg)[0] != '-' && string_ends_with(*arg, ".o"))
      strings_add(&objects, *arg++);
    if (objects.count >= MIN_OBJECTS) {
      const char *archive = string_format("%s/%zu.a", folder, out->count);
      STRINGS_ADD(&command, archiver, "--thin", "qc", archive);
      strings_add_all(&command, objects.items);
      if (command_run(&command))
        return CLI_FAILED;
      option_forward(out, "-Wl,--whole-archive");
      STRINGS_ADD(out, archive, "-Wl,--no-whole-archive");
    } else if (objects.count) {
      strings_add_all(out, objects.items);
    } else {
      if (option_takes_value(*arg))
        strings_add(out, *arg++);
      if (*arg)
        strings_add(out, *arg++);
    }
  }
  return 0;
}

static int link_many_objects(const struct invocation *invocation) {
  struct lt_path folder;
  struct strings command = {0};
  exit_on_error(lt_scratch_make(&folder));
  int status = archive_objects(invocation, folder.text, &command);
  if (!status)
    status = command_run(&command);
  lt_scratch_remove(folder.text);
  return status;
}

void invocation_setenv(struct invocation *invocation, const char *name, const char *value) {
  strings_add(&invocation->environment, string_format("%s=%s", name, value));
}

void invocation_export_environment(const struct invocation *invocation) {
  for (size_t i = 0; i < invocation->environment.count; i++)
    putenv((char *)invocation->environment.items[i]);
}

int invocation_run(const struct invocation *invocation, const struct request *request,
                   bool must_return) {
  if (request->show) {
    if (invocation->environment.count) {
      fputs("env ", stdout);
      strings_print_quoted(&invocation->environment);
      putchar(' ');
    }
    strings_print_quoted(&invocation->command);
    putchar('\n');
    return 0;
  }
  invocation_export_environment(invocation);
  if (!request->stops_before_link &&
      command_size(&invocation->command) > (size_t)sysconf(_SC_ARG_MAX) / 2)
    return link_many_objects(invocation);
  if (must_return || command_size(&invocation->command) > MAX_COMMAND_SIZE)
    return command_run(&invocation->command);
  return exec_as_given(&invocation->command);
}
