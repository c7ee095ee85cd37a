/* Searches for clang, flang and ptxas, and runs them with posix_spawn. */
#include "base/tools.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/settings.h"
#include "base/trust.h"

enum { MAX_QUOTED = 1000 };

static bool is_trusted(const char *path) {
  if (lt_trust_check(path))
    return false;
  if (*path != '/')
    lt_trust_refuse(path, "its path is relative",
                    "if you trust it, name its folder by its full path");
  return *path == '/';
}

struct lt_path lt_tool_llvm_root(const char *compiler) {
  struct lt_path root = lt_path_above(compiler, 2);
  if (access(lt_path("%s/lib/clang/" LT_LLVM_VERSION, root.text).text, F_OK) ||
      !strstr(lt_path_above(compiler, 0).text + strlen(root.text), "lang"))
    root.text[0] = '\0';
  return root;
}

static bool search(const char *folders, const char *name, bool is_llvm, struct lt_path *out) {
  for (const char *at = folders ? folders : "/usr/bin:/bin";; at++) {
    size_t length = strcspn(at, ":");
    *out = lt_path("%.*s/%s", length ? (int)length : 1, length ? at : ".", name);
    if (lt_file_is_runnable(out->text) && is_trusted(out->text) &&
        (!is_llvm || lt_tool_llvm_root(out->text).text[0]))
      return true;
    at += length;
    if (!*at)
      return false;
  }
}

static lt_status find_chosen(const char *variable, const char *chosen, const char *folders,
                             struct lt_path *out) {
  *out = lt_path("%s", chosen);
  if (strchr(chosen, '/') ? lt_file_is_runnable(chosen) : search(folders, chosen, false, out))
    return NULL;
  return lt_fail(LT_ERR_HOST_TOOL_NOT_FOUND, "%s names %s, which is not a program that can be run",
                 variable, chosen);
}

static lt_status find_llvm(const char *name, const char *variable, const char *chosen,
                           const char *folders, struct lt_path *out) {
  if (chosen)
    return find_chosen(variable, chosen, folders, out);
  if (search(folders, lt_path("%s-" LT_LLVM_VERSION, name).text, true, out) ||
      search(folders, name, true, out))
    return NULL;
  return lt_fail(LT_ERR_HOST_TOOL_NOT_FOUND,
                 "%s " LT_LLVM_VERSION
                 " is not in PATH: install Debian's package %s-" LT_LLVM_VERSION ", or set %s",
                 name, name, variable);
}

lt_status lt_tool_find(enum lt_tool tool, struct lt_path *out) {
  struct lt_compile_settings settings = lt_compile_settings();
  if (tool == LT_TOOL_CLANG)
    return find_llvm("clang", "LIGHTER_CLANG", settings.clang, settings.path, out);
  if (tool == LT_TOOL_FLANG)
    return find_llvm("flang", "LIGHTER_FLANG", settings.flang, settings.path, out);
  lt_status error = NULL;
  if (settings.ptxas)
    error = find_chosen("LIGHTER_PTXAS", settings.ptxas, settings.path, out);
  else if (!search(settings.path, "ptxas", false, out) &&
           !(settings.cuda_home && search(settings.cuda_home, "bin/ptxas", false, out)) &&
           !search("/usr/local/cuda/bin", "ptxas", false, out))
    error = lt_fail(LT_ERR_HOST_TOOL_NOT_FOUND, "it is not in PATH, CUDA_HOME or /usr/local/cuda");
  return error ? lt_error_wrap(error, "code for NVIDIA needs ptxas from the CUDA toolkit (NVIDIA's "
                                      "package cuda-toolkit, or Debian's nvidia-cuda-toolkit)")
               : NULL;
}

lt_status lt_tool_require(const char *compiler, const char *part, const char *package) {
  struct lt_path root = lt_tool_llvm_root(compiler);
  if (!root.text[0] || !access(lt_path("%s/%s", root.text, part).text, F_OK))
    return NULL;
  return lt_fail(LT_ERR_HOST_TOOL_NOT_FOUND, "there is no %s/%s: install Debian's package %s",
                 root.text, part, package);
}

/* Returns the environment without LD_PRELOAD, whose profiler or sanitizer is not meant for the
 * tool, and without CCC_OVERRIDE_OPTIONS, which would change the tool's output. The caller frees
 * the list. */
static char **tool_environment(void) {
  size_t count = 0, kept = 0;
  while (environ && environ[count])
    count++;
  char **list = (char **)calloc(count + 1, sizeof *list);
  for (size_t i = 0; list && i < count; i++)
    if (strstr(environ[i], "LD_PRELOAD=") != environ[i] &&
        strstr(environ[i], "CCC_OVERRIDE_OPTIONS=") != environ[i])
      list[kept++] = environ[i];
  return list;
}

static int redirect(posix_spawn_file_actions_t *actions, const char *log) {
  int failed =
      posix_spawn_file_actions_addopen(actions, 0, "/dev/null", O_RDONLY, 0) ||
      posix_spawn_file_actions_addopen(actions, 1, log, O_WRONLY | O_CREAT | O_TRUNC, 0600) ||
      posix_spawn_file_actions_adddup2(actions, 1, 2);
#if __GLIBC__ > 2 || __GLIBC_MINOR__ >= 34
  failed = failed || posix_spawn_file_actions_addclosefrom_np(actions, 3);
#endif
  return failed;
}

/* Returns an errno value. */
static int start(const char *const *arguments, const char *log, pid_t *child) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  sigset_t signals;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  char **environment = tool_environment();
  int error = ENOMEM;
  if (environment && !(log && redirect(&actions, log)))
    error = posix_spawn(child, arguments[0], &actions, &attributes, (char *const *)arguments,
                        environment);
  free((void *)environment);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

static lt_status fail_with_log(const char *tool, int status, const char *log,
                               enum lt_error_code code) {
  char *output = NULL;
  size_t size = 0;
  if (log)
    lt_file_read(log, &output, &size);
  while (size > 0 && output[size - 1] == '\n')
    size--;
  lt_status error = lt_fail(code, "%s failed%s%s%s%.*s", tool, WIFSIGNALED(status) ? ": " : "",
                            WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "",
                            size ? ": " : "", (int)lt_min(size, MAX_QUOTED), size ? output : "");
  free(output);
  return error;
}

lt_status lt_tool_run(const char *const *arguments, const char *product, const char *log,
                      enum lt_error_code code) {
  pid_t child = 0;
  int status = 0, error = start(arguments, log, &child);
  if (error)
    return lt_fail(error == ENOMEM || error == EAGAIN ? LT_ERR_OUT_OF_RESOURCES
                                                      : LT_ERR_HOST_TOOL_NOT_FOUND,
                   "cannot run %s: %s", arguments[0], strerror(error));
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  /* If the application ignores SIGCHLD, or reaps every child itself, the status is lost. A missing
   * product then shows the failure, since these tools leave none when they fail. */
  if (status || access(product, F_OK))
    return fail_with_log(arguments[0], status, log, code);
  return NULL;
}

/* These two processors need PTX 9.0, and by default clang 22 writes at most 8.8. */
const char *lt_tool_ptx_option(const char *processor) {
  bool is_new = !strncmp(processor, "sm_88", 5) || !strncmp(processor, "sm_110", 6);
  return is_new ? "--cuda-feature=+ptx90" : NULL;
}
