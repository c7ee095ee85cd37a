/* Opens the host's module, and runs the repairs of host_module.h with it. clang compiles a file for
 * the host first, and names the result on the command line of each device's compiler. A plugin can
 * read that command line only through /proc. */
#include "compiler/passes/repairs/host_module.h"

#include <llvm-c/BitReader.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

/* Returns null unless this process is clang compiling for a device. The caller frees the path. */
static char *host_module_path(void) {
  FILE *command_line = fopen("/proc/self/cmdline", "re");
  char *word = NULL, *path = NULL;
  size_t capacity = 0;
  bool is_clang = false, is_next = false;
  while (command_line && !path && getdelim(&word, &capacity, '\0', command_line) > 0) {
    if (is_next)
      path = strdup(word);
    is_clang |= !strcmp(word, "-cc1");
    is_next = is_clang && !strcmp(word, "-fopenmp-host-ir-file-path");
  }
  free(word);
  if (command_line)
    fclose(command_line);
  return path;
}

/* Returns null if the file cannot be read. */
static LLVMModuleRef open_module(const char *path, LLVMContextRef context) {
  char *message = NULL;
  LLVMMemoryBufferRef bytes;
  LLVMModuleRef module = NULL;
  if (!LLVMCreateMemoryBufferWithContentsOfFile(path, &bytes, &message))
    LLVMGetBitcodeModuleInContext2(context, bytes, &module);
  LLVMDisposeMessage(message);
  return module;
}

void lt_repair_from_host_module(LLVMModuleRef module) {
  char *path = host_module_path();
  if (!path)
    return;
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef host = open_module(path, context);
  if (host) {
    lt_check_regions(module, host);
    lt_copy_virtual_tables(module, host);
    lt_redirect_host_variables(module, host);
  }
  LLVMModuleRef source = host && lt_lacks_constants(module, host)
                             ? open_module(path, LLVMGetModuleContext(module))
                             : NULL;
  if (source) {
    lt_copy_constants(module, source);
    LLVMDisposeModule(source);
  }
  LLVMContextDispose(context);
  free(path);
}
