/* The options and settings that `lighter fortran` gives flang. */
#include "cli/compile.h"

#include <stdlib.h>
#include <unistd.h>

static void require_plugin(void) {
  const char *path = word_format("%s/lib/lighter/flang/lighter-hlfir.so", cli_prefix());
  if (access(path, F_OK))
    exit(
        cli_fail(CLI_NOT_FOUND,
                 "there is no %s: Lighter was built without its plugin for flang; install Debian's "
                 "packages llvm-" LT_LLVM_VERSION "-dev, libflang-" LT_LLVM_VERSION
                 "-dev and libmlir-" LT_LLVM_VERSION "-dev, and build it again",
                 path));
}

/* flang has no options for most of this, so the settings are for src/compiler/flang/tools. */
void compile_add_flang_options(struct openmp_build *build) {
  const struct targets *targets = &build->targets;
  struct words *command = &build->command;
  require_plugin();
  WORDS_ADD(command, word_format("--config=%s", compile_own_file("flang.cfg")), "-fopenmp");
  compile_add_triples(build);
  if (targets->amd.count)
    compile_set(build, "LIGHTER_CC_AMD", words_join(&targets->amd, ","));
  if (targets->nvidia.count)
    compile_set(build, "LIGHTER_CC_NVIDIA", words_join(&targets->nvidia, ","));
  if (build->request->stops_before_link)
    return;
  if (build->cuda.root)
    WORDS_ADD(command, "-Xlinker", word_format("--cuda-path=%s", build->cuda.root));
  /* The CPU's image stays machine code, since it holds Fortran's run-time library. */
  if (build->request->jit)
    WORDS_ADD(command, "-Xoffload-linker-" COMPILE_NVIDIA_TRIPLE, "--lto-emit-llvm",
              "-Xoffload-linker-" COMPILE_AMD_TRIPLE, "--lto-emit-llvm");
}
