/* Starts the compiler, however long its command line is. */
#include "cli/compile/openmp.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Linux allows at least twice this for arguments and environment together, or for one word. */
enum { LONGEST_COMMAND = 64 * 1024 };

static size_t size_of(const struct words *words) {
  size_t size = 0;
  for (size_t i = 0; i < words->count; i++)
    size += strlen(words->items[i]) + 1 + sizeof(char *);
  return size;
}

/* The response file is in memory, so it goes when the compiler ends. */
static struct words with_response_file(const struct words *command) {
  int number = memfd_create("arguments", 0), copy = number < 0 ? number : dup(number);
  FILE *file = copy < 0 ? NULL : fdopen(copy, "w");
  for (size_t i = 1; file && i < command->count; i++) {
    fputc('"', file);
    for (const char *at = command->items[i]; *at; at++)
      fprintf(file, "%s%c", strchr("\"\\", *at) ? "\\" : "", *at);
    fputs("\"\n", file);
  }
  if (!file || ferror(file) || fclose(file))
    exit(cli_fail(CLI_FAILED, "cannot write a response file: %s", strerror(errno)));
  struct words shorter = {0};
  WORDS_ADD(&shorter, command->items[0], word_format("@/proc/self/fd/%d", number));
  return shorter;
}

static int become(const struct words *command) {
  struct words words = size_of(command) > LONGEST_COMMAND ? with_response_file(command) : *command;
  execv(words.items[0], (char *const *)words.items);
  return cli_fail(CLI_CANNOT_RUN, "cannot run %s: %s", words.items[0], strerror(errno));
}

int compile_run_and_wait(const struct words *command) {
  int status = 0;
  fflush(NULL);
  pid_t child = fork();
  if (!child)
    _exit(become(command));
  if (child < 0 || waitpid(child, &status, 0) < 0)
    return cli_fail(CLI_CANNOT_RUN, "cannot run %s: %s", command->items[0], strerror(errno));
  if (WIFEXITED(status))
    return WEXITSTATUS(status);
  return cli_fail(CLI_FAILED, "%s failed: %s", command->items[0], strsignal(WTERMSIG(status)));
}

/* clang's linker wrapper cannot start the linker with more than the system allows. So each long row
 * of objects becomes one thin archive in `folder`, which is linked whole. */
static int gather_objects(const struct openmp_build *build, const char *folder, struct words *out) {
  enum { SHORTEST_ROW = 16 };
  const char *archiver = word_format("%s/llvm-ar", lt_path_above(build->compiler, 1).text);
  words_add(out, build->command.items[0]);
  for (const char *const *word = build->command.items + 1; *word;) {
    struct words row = {0}, command = {0};
    while (*word && (*word)[0] != '-' && word_ends(*word, ".o"))
      words_add(&row, *word++);
    if (row.count >= SHORTEST_ROW) {
      const char *archive = word_format("%s/%zu.a", folder, out->count);
      WORDS_ADD(&command, archiver, "--thin", "qc", archive);
      words_add_all(&command, row.items);
      if (compile_run_and_wait(&command))
        return CLI_FAILED;
      compile_pass_on(out, "-Wl,--whole-archive");
      WORDS_ADD(out, archive, "-Wl,--no-whole-archive");
    } else if (row.count) {
      words_add_all(out, row.items);
    } else {
      if (compile_option_takes_value(*word))
        words_add(out, *word++);
      if (*word)
        words_add(out, *word++);
    }
  }
  return 0;
}

static int link_many_objects(const struct openmp_build *build) {
  struct lt_path folder;
  struct words command = {0};
  compile_check(lt_scratch_make(&folder));
  int status = gather_objects(build, folder.text, &command);
  if (!status)
    status = compile_run_and_wait(&command);
  lt_scratch_remove(folder.text);
  return status;
}

void compile_export_settings(const struct openmp_build *build) {
  for (size_t i = 0; i < build->settings.count; i++)
    putenv((char *)build->settings.items[i]);
}

int compile_run(const struct openmp_build *build, bool must_return) {
  if (build->request->show) {
    if (build->settings.count) {
      fputs("env ", stdout);
      words_print(&build->settings);
      putchar(' ');
    }
    words_print(&build->command);
    putchar('\n');
    return 0;
  }
  compile_export_settings(build);
  if (!build->request->stops_before_link &&
      size_of(&build->command) > (size_t)sysconf(_SC_ARG_MAX) / 2)
    return link_many_objects(build);
  return must_return ? compile_run_and_wait(&build->command) : become(&build->command);
}
