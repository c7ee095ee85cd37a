/* Finds the compiler and Lighter's own files. Each vendor's tools are found in toolchains/. */
#include "cli/compile/tools.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/compile/response_file.h"

void exit_on_error(lt_status error) {
  if (error)
    exit(cli_fail(error->code == LT_ERR_HOST_TOOL_NOT_FOUND ? CLI_NOT_FOUND : CLI_FAILED, "%s",
                  error->text));
}

void tools_require_version(const char *compiler) {
  if (lt_tool_llvm_root(compiler).text[0])
    return;
  struct lt_path folder;
  struct strings version = {0};
  exit_on_error(lt_scratch_make(&folder));
  const char *log = string_format("%s/version", folder.text);
  if (!lt_tool_run((const char *const[]){compiler, "-dumpversion", NULL}, log, log,
                   LT_ERR_COMPILE_FAILURE))
    response_file_read(log, &version);
  lt_scratch_remove(folder.text);
  if (version.count == 1 && !string_starts_with(version.items[0], LT_LLVM_VERSION "."))
    exit(cli_fail(
        CLI_NOT_FOUND,
        "%s has version %s, but Lighter's compiler passes work only in LLVM " LT_LLVM_VERSION
        ": change LIGHTER_CLANG or LIGHTER_FLANG",
        compiler, version.items[0]));
}

/* Without /proc, LLVM's programs cannot tell where they are. They then look for each other in PATH,
 * and flang for its libraries in LD_LIBRARY_PATH. */
static void name_llvm_folders(const char *compiler) {
  struct lt_path root = lt_tool_llvm_root(compiler);
  if (!root.text[0] || !access("/proc/self/exe", F_OK))
    return;
  const char *programs = getenv("PATH"), *libraries = getenv("LD_LIBRARY_PATH");
  cli_setenv("PATH", string_format("%s/bin:%s", root.text, programs ? programs : "/usr/bin:/bin"));
  cli_setenv("LD_LIBRARY_PATH", libraries && *libraries
                                    ? string_format("%s:%s/lib", libraries, root.text)
                                    : string_format("%s/lib", root.text));
}

const char *tools_find(enum lt_tool tool) {
  struct lt_path path;
  exit_on_error(lt_tool_find(tool, &path));
  name_llvm_folders(path.text);
  return string_format("%s", path.text);
}

static const char *why_missing(const char *name) {
  if (string_starts_with(name, "device/"))
    return "Lighter was built without its GPU device runtime; install Debian's packages "
           "clang-" LT_LLVM_VERSION " and llvm-" LT_LLVM_VERSION ", and build it again";
  if (!strcmp(name, "lighter-passes.so"))
    return "Lighter was built without its compiler passes; install Debian's packages "
           "clang-" LT_LLVM_VERSION ", llvm-" LT_LLVM_VERSION "-dev and g++, and build it again";
  return "Lighter is not fully installed";
}

const char *tools_installed_file(const char *name) {
  const char *path = string_format("%s/lib/lighter/%s", cli_prefix(), name);
  if (access(path, F_OK))
    exit(cli_fail(CLI_NOT_FOUND, "there is no %s: %s", path, why_missing(name)));
  return path;
}
