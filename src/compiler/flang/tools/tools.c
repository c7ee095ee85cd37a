/* flang's driver runs this program in place of its compiler (`flang -fc1`), `ptxas`, `nvptx-arch`
 * and `amdgpu-arch`, because the driver has no options for what Lighter needs of them. The name
 * under which the program is run selects its role. `lighter fortran` sets the environment variables
 * that it reads. */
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

/* The process is about to exec or exit, so callers need not free the result. */
static char *concatenate(const char *first, const char *second) {
  char *text;
  if (asprintf(&text, "%s%s", first, second) < 0)
    fail("cannot copy", first);
  return text;
}

static bool starts_with(const char *word, const char *start) {
  return !strncmp(word, start, strlen(start));
}

/* Returns the word's position among the arguments, or null. */
static char **find_argument(char **arguments, const char *word) {
  while (*arguments && strcmp(*arguments, word) != 0)
    arguments++;
  return *arguments ? arguments : NULL;
}

static const char *option_value(char **arguments, const char *option) {
  char **found = find_argument(arguments, option);
  return found && found[1] ? found[1] : "";
}

static const char *getenv_or_empty(const char *name) {
  const char *value = getenv(name);
  return value ? value : "";
}

static _Noreturn void exec_command(const char **command) {
  execvp(command[0], (char *const *)command);
  fail("cannot run", command[0]);
}

/* Acts as `nvptx-arch` or `amdgpu-arch`. The driver's options cannot list a GPU together with the
 * CPU, but the driver can be made to ask these tools for the GPUs. */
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

static void command_add(struct command *command, const char *first, const char *second) {
  command->words[command->count++] = first;
  if (second)
    command->words[command->count++] = second;
}

/* Runs the command, and returns its status as `wait` reports it. `*messages` receives what the
 * command printed on standard error, and the caller owns it. */
static int run_captured(const char **command, char **messages) {
  int pipe_ends[2], status;
  pid_t child = pipe2(pipe_ends, O_CLOEXEC) ? -1 : fork();
  if (child < 0)
    fail("cannot run", command[0]);
  if (!child) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(pipe_ends[1], STDERR_FILENO);
    exec_command(command);
  }
  close(pipe_ends[1]);
  size_t size;
  FILE *text = open_memstream(messages, &size);
  char buffer[4096];
  for (ssize_t length; text && (length = read(pipe_ends[0], buffer, sizeof buffer)) > 0;)
    fwrite(buffer, 1, (size_t)length, text);
  close(pipe_ends[0]);
  if (!text || fclose(text) || waitpid(child, &status, 0) < 0)
    fail("cannot wait for", command[0]);
  return status;
}

/* Prints the compiler's messages. It omits flang's warning, on every file, that support for OpenMP
 * after 3.1 is incomplete, and the few warnings that a device's compilation repeats in spite of -w.
 * Returns whether the lowering reported an error, since flang continues after one. */
static bool print_messages(char *messages, bool is_device) {
  bool has_error = false;
  for (char *line; (line = strsep(&messages, "\n"));) {
    has_error |= starts_with(line, "error: loc(");
    if (!(strstr(line, "OpenMP support for version") && strstr(line, "is still incomplete")) &&
        !(is_device &&
          (starts_with(line, "warning: loc(") || strstr(line, "is still experimental"))))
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

static void add_to_list(const char *variable, const char *entry) {
  const char *others = getenv_or_empty(variable);
  if (setenv(variable, concatenate(others, concatenate(*others ? ":" : "", entry)), true))
    fail("cannot set", variable);
}

/* Names the folder apart from the library, because LD_PRELOAD cannot hold a path with a space. */
static void preload(const char *folder, const char *name) {
  const char *path = concatenate(folder, name);
  if (access(path, R_OK))
    fail("cannot load", path);
  if (strchr(folder, ' '))
    add_to_list("LD_LIBRARY_PATH", folder);
  add_to_list("LD_PRELOAD", strchr(folder, ' ') ? name : path);
}

/* Returns the option that selects the kind of output, or null unless the plugin has an action for
 * that option and the input is Fortran. */
static char **plugin_action(char **arguments) {
  static const char *const options[] = {"-emit-hlfir", "-emit-llvm", "-emit-llvm-bc", "-S",
                                        "-emit-obj"};
  char **action = NULL;
  for (size_t i = 0; i < sizeof options / sizeof *options && !action; i++)
    action = find_argument(arguments, options[i]);
  return starts_with(option_value(arguments, "-x"), "f9") ? action : NULL;
}

static void add_device_options(struct command *command, const char *folder, char **arguments) {
  const char *triple = option_value(arguments, "-triple");
  command_add(command, "-w", NULL); /* the host's compilation printed the warnings */
  const char *loops =
      concatenate(concatenate(folder, "../device/"), concatenate(triple, "/loops.bc"));
  if (!access(loops, R_OK))
    command_add(command, "-mlink-builtin-bitcode", loops);
  if (!starts_with(triple, "nvptx") && !starts_with(triple, "amdgcn"))
    return;
  /* ptxas fails on flang's debug information for some variables. */
  if (find_argument(arguments, "-debug-info-kind=standalone"))
    command_add(command, "-debug-info-kind=line-tables-only", NULL);
  /* A GPU has little of Fortran's runtime library, and flang inlines array intrinsics from -O1. */
  if (!find_argument(arguments, "-O2") && !find_argument(arguments, "-O3"))
    command_add(command, "-O1", NULL);
  /* A GPU has no library for complex numbers, so their arithmetic must be inlined. */
  if (!find_argument(arguments, "-complex-range=basic"))
    command_add(command, "-complex-range=improved", NULL);
  if (starts_with(triple, "nvptx"))
    command_add(command, "-mllvm", "--force-mlir-complex");
}

/* Runs the real compiler with Lighter's plugin. For NVIDIA it emits bitcode instead of PTX: flang
 * would assemble each file alone, and no call to the device runtime could be inlined. */
static _Noreturn void compile(const char *folder, int count, char **arguments) {
  enum { MAX_ADDED_WORDS = 16 };
  struct command command = {calloc((size_t)count + MAX_ADDED_WORDS, sizeof *command.words), 0};
  if (!command.words)
    fail("cannot copy", "the command");
  bool is_nvidia = starts_with(option_value(arguments, "-triple"), "nvptx");
  char **action = plugin_action(arguments);
  command_add(&command,
              concatenate(option_value(arguments, "-resource-dir"), "/../../../bin/flang"), "-fc1");
  command_add(&command, "-fopenmp-version=52", NULL); /* a default: the user's comes later */
  for (char **word = arguments + 2; *word; word++) {
    if (word == action) {
      preload(folder, "lighter-hlfir.so");
      command_add(
          &command, "-plugin",
          concatenate("lighter", is_nvidia && !strcmp(*word, "-S") ? "-emit-llvm-bc" : *word));
    } else if (!is_nvidia || !starts_with(*word, "-vectorize-")) {
      command_add(&command, *word, NULL);
    }
  }
  bool is_device = find_argument(arguments, "-fopenmp-is-target-device");
  if (is_device)
    add_device_options(&command, folder, arguments);
  run_compiler(&command, !strcmp(arguments[count - 1], "-"), is_device);
}

/* Acts as `ptxas`. It only copies the file, because NVIDIA's code stays bitcode until the link. */
static _Noreturn void assemble(char **arguments) {
  char **output = find_argument(arguments, "--output-file");
  if (!output || !output[1] || !output[2]) {
    errno = EINVAL;
    fail("only flang's driver can run", arguments[0]);
  }
  exec_command((const char *[]){"cp", "--", output[2], output[1], NULL});
}

int main(int count, char **arguments) {
  const char *name = basename(arguments[0]);
  char *folder = concatenate(arguments[0], "");
  folder[name - arguments[0]] = '\0';
  if (!strcmp(name, "ptxas"))
    assemble(arguments);
  if (!strcmp(name, "flang") && count > 1)
    compile(folder, count, arguments);
  free(folder);
  return list_gpus(
      getenv_or_empty(!strcmp(name, "nvptx-arch") ? "LIGHTER_CC_NVIDIA" : "LIGHTER_CC_AMD"));
}
