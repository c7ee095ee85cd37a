/* flang's driver runs this program in place of its compiler, `ptxas`, `nvptx-arch` and
 * `amdgpu-arch`, because it has no options for what Lighter needs of them. `lighter fortran` sets
 * the variables that it reads. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void fail(const char *what, const char *name) {
  fprintf(stderr, "lighter: error: %s %s: %s\n", what, name, strerror(errno));
  exit(1);
}

/* The process is about to be replaced, so nothing is freed. */
static char *joined(const char *first, const char *second) {
  char *text;
  if (asprintf(&text, "%s%s", first, second) < 0)
    fail("cannot copy", first);
  return text;
}

static bool starts(const char *word, const char *start) {
  return !strncmp(word, start, strlen(start));
}

/* Where the word is among the arguments, or null. */
static char **find(char **arguments, const char *word) {
  while (*arguments && strcmp(*arguments, word) != 0)
    arguments++;
  return *arguments ? arguments : NULL;
}

static const char *value_of(char **arguments, const char *option) {
  char **found = find(arguments, option);
  return found && found[1] ? found[1] : "";
}

static const char *setting(const char *name) {
  const char *value = getenv(name);
  return value ? value : "";
}

static _Noreturn void run(const char **command) {
  execvp(command[0], (char *const *)command);
  fail("cannot run", command[0]);
}

/* The driver's options cannot list a GPU together with the CPU, but it can ask for the GPUs. */
static int list_gpus(const char *gpus) {
  for (; *gpus; gpus++)
    putchar(*gpus == ',' ? '\n' : *gpus);
  putchar('\n');
  return 0;
}

struct command {
  const char **words;
  size_t count;
};

static void add(struct command *command, const char *first, const char *second) {
  command->words[command->count++] = first;
  if (second)
    command->words[command->count++] = second;
}

/* Passes on what the compiler prints, except its warning, for every file and device, that any
 * version of OpenMP after 3.1 is incomplete. Ends as the compiler does. */
static _Noreturn void run_quietly(const char **command) {
  int ends[2], status;
  pid_t child = pipe2(ends, O_CLOEXEC) ? -1 : fork();
  if (child < 0)
    fail("cannot run", command[0]);
  if (!child) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(ends[1], STDERR_FILENO);
    run(command);
  }
  close(ends[1]);
  FILE *messages = fdopen(ends[0], "r");
  char *line = NULL;
  size_t room = 0;
  for (ssize_t length; messages && (length = getline(&line, &room, messages)) > 0;)
    if (!strstr(line, "OpenMP support for version") || !strstr(line, "is still incomplete"))
      fwrite(line, 1, (size_t)length, stderr);
  if (waitpid(child, &status, 0) < 0)
    fail("cannot wait for", command[0]);
  if (WIFSIGNALED(status))
    raise(WTERMSIG(status));
  exit(WIFEXITED(status) ? WEXITSTATUS(status) : 1);
}

/* The option that says what to make, if the plugin has an action for it and the input is Fortran.
 */
static char **plugin_action(char **arguments) {
  static const char *const options[] = {"-emit-hlfir", "-emit-llvm", "-emit-llvm-bc", "-S",
                                        "-emit-obj"};
  char **action = NULL;
  for (size_t i = 0; i < sizeof options / sizeof *options && !action; i++)
    action = find(arguments, options[i]);
  return starts(value_of(arguments, "-x"), "f9") ? action : NULL;
}

static void add_device_options(struct command *command, const char *folder, char **arguments) {
  const char *triple = value_of(arguments, "-triple");
  add(command, "-w", NULL); /* the host's compiler has given the warnings */
  const char *loops = joined(joined(folder, "../device/"), joined(triple, "/loops.bc"));
  if (!access(loops, R_OK))
    add(command, "-mlink-builtin-bitcode", loops);
  /* A GPU has no library for complex numbers, so their arithmetic is done in line. */
  if ((starts(triple, "nvptx") || starts(triple, "amdgcn")) &&
      !find(arguments, "-complex-range=basic"))
    add(command, "-complex-range=improved", NULL);
  if (starts(triple, "nvptx"))
    add(command, "-mllvm", "--force-mlir-complex");
}

/* Runs the real compiler with Lighter's plugin. For NVIDIA it makes bitcode: flang would assemble
 * each file alone, and no call to the device runtime would be inlined. */
static _Noreturn void compile(const char *folder, int count, char **arguments) {
  enum { MOST_ADDED = 16 };
  struct command command = {calloc((size_t)count + MOST_ADDED, sizeof *command.words), 0};
  if (!command.words)
    fail("cannot copy", "the command");
  bool is_nvidia = starts(value_of(arguments, "-triple"), "nvptx");
  char **action = plugin_action(arguments);
  add(&command, joined(value_of(arguments, "-resource-dir"), "/../../../bin/flang"), "-fc1");
  add(&command, "-fopenmp-version=52", NULL); /* a later one wins */
  for (char **word = arguments + 2; *word; word++) {
    if (word == action) {
      add(&command, "-load", joined(folder, "lighter-hlfir.so"));
      add(&command, "-plugin",
          joined("lighter", is_nvidia && !strcmp(*word, "-S") ? "-emit-llvm-bc" : *word));
    } else if (find(arguments, "-fopenmp-is-target-device") && starts(*word, "-debug-info-kind=") &&
               (!starts(value_of(arguments, "-triple"), "x86") || find(arguments, "-O1") ||
                find(arguments, "-O2") || find(arguments, "-O3"))) {
      continue; /* LLVM would crash on flang's calls without a source line */
    } else if (!is_nvidia || !starts(*word, "-vectorize-")) {
      add(&command, *word, NULL);
    }
  }
  if (find(arguments, "-fopenmp-is-target-device"))
    add_device_options(&command, folder, arguments);
  run_quietly(command.words);
}

/* NVIDIA's code stays bitcode until the link. */
static _Noreturn void assemble(char **arguments) {
  char **output = find(arguments, "--output-file");
  if (!output || !output[1] || !output[2]) {
    errno = EINVAL;
    fail("only flang's driver can run", arguments[0]);
  }
  run((const char *[]){"cp", "--", output[2], output[1], NULL});
}

int main(int count, char **arguments) {
  const char *name = basename(arguments[0]);
  char *folder = joined(arguments[0], "");
  folder[name - arguments[0]] = '\0';
  if (!strcmp(name, "ptxas"))
    assemble(arguments);
  if (!strcmp(name, "flang") && count > 1)
    compile(folder, count, arguments);
  free(folder);
  return list_gpus(setting(!strcmp(name, "nvptx-arch") ? "LIGHTER_CC_NVIDIA" : "LIGHTER_CC_AMD"));
}
