/* Implements `lighter cc`, `lighter c++` and `lighter fortran`, the compiler driver. It parses the
 * command line into a request, and hands that to openmp.c or kernels.c. */
#include <stdio.h>

#include "base/tools.h"
#include "cli/commands.h"
#include "cli/compile/kernels.h"
#include "cli/compile/openmp.h"

static void print_help(const char *name, enum language language) {
  static const char *const compilers[] = {"clang", "clang++", "flang"};
  static const char *const suffixes[] = {"c", "cpp", "f90"};
  printf("usage: lighter %s [OPTION...] FILE...\n\n"
         "Runs %s " LT_LLVM_VERSION " with OpenMP offloading switched on, and links with Lighter.\n"
         "Other options go to the compiler. For make and CMake it is also called lighter-%s.\n\n"
         "  --offload-arch=LIST  What to build for: sm_90, gfx90a, gfx90a:xnack+, cpu and so on,\n"
         "                       or native, the devices of this machine. The default is\n"
         "                       LIGHTER_OFFLOAD_ARCH, or else native.\n"
         "  -fopenmp-target-jit  Keep bitcode, to be compiled for the device on first use.\n"
         "%s"
         "  --show               Print the command instead of running it.\n"
         "  --help               Print this.\n\n"
         "Example:\n"
         "  lighter %s --offload-arch=sm_90,gfx90a,cpu -O3 solver.%s -o solver\n",
         name, compilers[language], name,
         language == LANGUAGE_C
             ? "  --kernels            Build a lighter/kernel.h source into one image, with -o.\n"
             : "",
         name, suffixes[language]);
}

int cli_compile(int argc, char **argv) {
  (void)argc;
  struct request request = request_parse(argv);
  if (request.help) {
    print_help(argv[0], request.language);
    return 0;
  }
  return request.kernels ? kernels_compile(&request) : openmp_compile(&request);
}
