/* Finds what a build needs besides the compiler, or says which package has it. */
#include "cli/compile/openmp.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/settings.h"

void compile_check(lt_status error) {
  if (error)
    exit(cli_fail(error->code == LT_ERR_HOST_TOOL_NOT_FOUND ? CLI_NOT_FOUND : CLI_FAILED, "%s",
                  error->text));
}

/* For a compiler whose place does not show its version, as when a setting names it. */
void compile_require_version(const char *compiler) {
  if (lt_tool_llvm_root(compiler).text[0])
    return;
  struct lt_path folder;
  struct words version = {0};
  compile_check(lt_scratch_make(&folder));
  const char *log = word_format("%s/version", folder.text);
  if (!lt_tool_run((const char *const[]){compiler, "-dumpversion", NULL}, log, log,
                   LT_ERR_COMPILE_FAILURE))
    words_read(log, &version);
  lt_scratch_remove(folder.text);
  if (version.count == 1 && !word_starts(version.items[0], LT_LLVM_VERSION "."))
    exit(cli_fail(
        CLI_NOT_FOUND,
        "%s has version %s, but Lighter's compiler passes work only in LLVM " LT_LLVM_VERSION
        ": change LIGHTER_CLANG or LIGHTER_FLANG",
        compiler, version.items[0]));
}

const char *compile_find_tool(enum lt_tool tool) {
  struct lt_path path;
  compile_check(lt_tool_find(tool, &path));
  return word_format("%s", path.text);
}

static const char *why_missing(const char *name) {
  if (word_starts(name, "device/"))
    return "Lighter was built without its GPU device runtime; install Debian's packages "
           "clang-" LT_LLVM_VERSION " and llvm-" LT_LLVM_VERSION ", and build it again";
  if (!strcmp(name, "lighter-passes.so"))
    return "Lighter was built without its compiler passes; install Debian's packages "
           "clang-" LT_LLVM_VERSION ", llvm-" LT_LLVM_VERSION "-dev and g++, and build it again";
  return "Lighter is not fully installed";
}

const char *compile_own_file(const char *name) {
  const char *path = word_format("%s/lib/lighter/%s", cli_prefix(), name);
  if (access(path, F_OK))
    exit(cli_fail(CLI_NOT_FOUND, "there is no %s: %s", path, why_missing(name)));
  return path;
}

static bool has(const char *root, const char *part) {
  return !access(lt_path("%s/%s", root, part).text, F_OK);
}

static struct cuda_toolkit cuda_at(const char *root, const char *ptxas) {
  return (struct cuda_toolkit){root, ptxas, word_format("%s/nvvm/libdevice/libdevice.10.bc", root)};
}

struct cuda_toolkit compile_cuda_around(const char *ptxas) {
  const char *root = word_format("%s", lt_path_above(ptxas, 2).text);
  /* Debian's package keeps its programs apart from the rest. */
  if (!has(root, "nvvm") && has(root, "lib/cuda/nvvm"))
    root = word_format("%s/lib/cuda", root);
  return cuda_at(root, ptxas);
}

struct cuda_toolkit compile_find_cuda(const struct request *request) {
  const char *root = request->cuda_path;
  struct cuda_toolkit cuda = root ? cuda_at(root, word_format("%s/bin/ptxas", root))
                                  : compile_cuda_around(compile_find_tool(LT_TOOL_PTXAS));
  const char *missing = access(cuda.ptxas, X_OK)       ? cuda.ptxas
                        : access(cuda.libdevice, R_OK) ? cuda.libdevice
                                                       : NULL;
  if (missing)
    exit(cli_fail(CLI_NOT_FOUND,
                  "there is no %s: code for NVIDIA needs the CUDA toolkit (NVIDIA's package "
                  "cuda-toolkit, or Debian's nvidia-cuda-toolkit)",
                  missing));
  return cuda;
}

const char *compile_rocm_libraries(const struct request *request) {
  const char *root = request->rocm_path, *setting = lt_settings()->rocm_path;
  if (!root && setting && setting[0] == '/') /* or it would depend on the working directory */
    root = setting;
  const char *folder = request->rocm_libraries;
  if (!folder && root)
    folder = word_format("%s/amdgcn/bitcode", root);
  /* ROCM_PATH may well name a ROCm that has the runtime alone. */
  if ((request->rocm_libraries || request->rocm_path) && !has(folder, "ocml.bc"))
    exit(cli_fail(CLI_NOT_FOUND, "there is no %s/ocml.bc, which the package rocm-device-libs has",
                  folder));
  return folder;
}

void compile_prefer_rocm(const struct request *request, struct words *command) {
  const char *folder = compile_rocm_libraries(request);
  /* Given this way, it comes before the folders in link.cfg. */
  if (folder)
    WORDS_ADD(command, "-Xlinker",
              word_format("--device-compiler=%s=-L%s", COMPILE_AMD_TRIPLE, folder));
}
