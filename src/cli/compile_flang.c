/* The options and settings that `lighter fortran` gives flang. */
#include "cli/compile.h"

/* flang has no options for most of this, so it is given the stand-ins in lib/lighter/flang, which
 * explain themselves. */
void compile_add_flang_options(struct openmp_build *build) {
  const struct targets *targets = &build->targets;
  struct words *command = &build->command;
  WORDS_ADD(command, word_format("--config=%s", compile_own_file("flang.cfg")), "-fopenmp");
  compile_add_triples(build);
  if (targets->amd.count)
    compile_set(build, "LIGHTER_CC_AMD", words_join(&targets->amd, ","));
  if (targets->nvidia.count) {
    compile_set(build, "LIGHTER_CC_NVIDIA", words_join(&targets->nvidia, ","));
  }
  if (build->request->stops_before_link)
    return;
  if (build->cuda.root)
    WORDS_ADD(command, "-Xlinker", word_format("--cuda-path=%s", build->cuda.root));
  /* The CPU's image stays machine code, since it holds Fortran's run-time library. */
  if (build->request->jit)
    WORDS_ADD(command, "-Xoffload-linker-" COMPILE_NVIDIA_TRIPLE, "--lto-emit-llvm",
              "-Xoffload-linker-" COMPILE_AMD_TRIPLE, "--lto-emit-llvm");
}
