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

/* Runs the command, and gives its status as `wait` does. What it printed on standard error is left
 * in `*messages`. */
static int run_captured(const char **command, char **messages) {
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
  size_t size;
  FILE *text = open_memstream(messages, &size);
  char piece[4096];
  for (ssize_t length; text && (length = read(ends[0], piece, sizeof piece)) > 0;)
    fwrite(piece, 1, (size_t)length, text);
  close(ends[0]);
  if (!text || fclose(text) || waitpid(child, &status, 0) < 0)
    fail("cannot wait for", command[0]);
  return status;
}

/* Leaves out flang's warning, for every file, that any version of OpenMP after 3.1 is incomplete,
 * and the few that a device's compiler repeats in spite of -w. Gives whether there is an error from
 * the lowering, after which flang goes on. */
static bool print_messages(char *messages, bool is_device) {
  bool has_error = false;
  for (char *line; (line = strsep(&messages, "\n"));) {
    has_error |= starts(line, "error: loc(");
    if (!(strstr(line, "OpenMP support for version") && strstr(line, "is still incomplete")) &&
        !(is_device && (starts(line, "warning: loc(") || strstr(line, "is still experimental"))))
      fprintf(stderr, messages ? "%s\n" : "%s", line);
  }
  return has_error;
}

static _Noreturn void run_compiler(struct command *command, bool reads_input, bool is_device) {
  char *messages;
  if (reads_input)
    lseek(STDIN_FILENO, 0, SEEK_SET); /* each device's compiler reads it again */
  int status = run_captured(command->words, &messages);
  bool has_error = print_messages(messages, is_device);
  if (WIFSIGNALED(status))
    raise(WTERMSIG(status));
  exit(WIFEXITED(status) && WEXITSTATUS(status) ? WEXITSTATUS(status) : status || has_error);
}

/* By way of a descriptor, because LD_PRELOAD cannot hold a path with a space. */
static void preload(const char *path) {
  const char *others = setting("LD_PRELOAD");
  int file = open(path, O_RDONLY);
  char *list;
  if (file < 0 || asprintf(&list, "%s%s/proc/self/fd/%d", others, *others ? " " : "", file) < 0 ||
      setenv("LD_PRELOAD", list, true))
    fail("cannot load", path);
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
  if (!starts(triple, "nvptx") && !starts(triple, "amdgcn"))
    return;
  /* ptxas fails on what flang says about some variables. */
  if (find(arguments, "-debug-info-kind=standalone"))
    add(command, "-debug-info-kind=line-tables-only", NULL);
  /* A GPU has little of Fortran's library, and flang puts intrinsics on arrays in line from -O1. */
  if (!find(arguments, "-O2") && !find(arguments, "-O3"))
    add(command, "-O1", NULL);
  /* A GPU has no library for complex numbers, so their arithmetic is done in line. */
  if (!find(arguments, "-complex-range=basic"))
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
      preload(joined(folder, "lighter-hlfir.so"));
      add(&command, "-plugin",
          joined("lighter", is_nvidia && !strcmp(*word, "-S") ? "-emit-llvm-bc" : *word));
    } else if (!is_nvidia || !starts(*word, "-vectorize-")) {
      add(&command, *word, NULL);
    }
  }
  bool is_device = find(arguments, "-fopenmp-is-target-device");
  if (is_device)
    add_device_options(&command, folder, arguments);
  run_compiler(&command, !strcmp(arguments[count - 1], "-"), is_device);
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
