/* Stops a compiler or linker of another LLVM version as it loads the plugin. The plugin's C++ code
 * would otherwise crash it. */
#include <llvm-c/Core.h>
#include <llvm/Config/llvm-config.h>
#include <stdio.h>
#include <stdlib.h>

/* The priority makes this run before the plugin's other constructors. */
__attribute__((constructor(101))) static void check_version(void) {
  unsigned major, minor, patch;
  LLVMGetVersion(&major, &minor, &patch);
  if (major == LLVM_VERSION_MAJOR && minor == LLVM_VERSION_MINOR)
    return;
  fprintf(stderr,
          "lighter: error: Lighter's compiler passes were built for LLVM %d.%d, and this is LLVM "
          "%u.%u: use clang-%d or flang-%d\n",
          LLVM_VERSION_MAJOR, LLVM_VERSION_MINOR, major, minor, LLVM_VERSION_MAJOR,
          LLVM_VERSION_MAJOR);
  _Exit(EXIT_FAILURE);
}
