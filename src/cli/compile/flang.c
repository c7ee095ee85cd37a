/* The options and settings that `lighter fortran` gives flang. */
#include "cli/compile/openmp.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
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

/* flang's compiler reads the source once for the host and once for each device, so standard input
 * has to become a file. */
static void keep_input(const struct request *request) {
  bool is_used = false;
  const struct words *passed = &request->passed;
  for (size_t i = 0; i < passed->count; i += 1 + compile_option_takes_value(passed->items[i]))
    is_used |= !strcmp(passed->items[i], "-");
  if (!is_used || request->show)
    return;
  int file = memfd_create("source", MFD_CLOEXEC);
  char piece[4096];
  ssize_t length = -1;
  while (file >= 0 && (length = read(STDIN_FILENO, piece, sizeof piece)) > 0 &&
         lt_file_write_open(file, piece, (size_t)length))
    continue;
  if (length || dup2(file, STDIN_FILENO) < 0)
    exit(cli_fail(CLI_FAILED, "cannot read standard input: %s", strerror(errno)));
}

/* flang has no options for most of this, so the settings are for src/compiler/flang/tools. */
void compile_add_flang_options(struct openmp_build *build) {
  const struct targets *targets = &build->targets;
  struct words *command = &build->command;
  require_plugin();
  keep_input(build->request);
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
