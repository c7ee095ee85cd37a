/* Opens the host's module, and runs the repairs of host_module.h with it. clang compiles a file for
 * the host first, and names the result on the command line of each device's compiler. */
#include "compiler/passes/repairs/host_module.h"

#include <llvm-c/BitReader.h>
#include <string.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

/* Null unless this process is clang compiling for a device. */
static const char *host_module_path;

/* LLVM does not show a plugin the command line, but glibc passes it to constructors. */
__attribute__((constructor)) static void find_host_module(int count, char **arguments) {
  bool is_clang = false;
  for (int i = 0; i + 1 < count && arguments[i] && !host_module_path; i++) {
    is_clang |= !strcmp(arguments[i], "-cc1");
    if (is_clang && !strcmp(arguments[i], "-fopenmp-host-ir-file-path"))
      host_module_path = arguments[i + 1];
  }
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
  const char *path = host_module_path;
  if (!path)
    return;
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef host = open_module(path, context);
  if (host) {
    lt_check_regions(module, host);
    lt_copy_virtual_tables(module, host);
    lt_redirect_host_variables(module, host);
    lt_export_functions(module, host);
  }
  LLVMModuleRef source = host && lt_lacks_constants(module, host)
                             ? open_module(path, LLVMGetModuleContext(module))
                             : NULL;
  if (source) {
    lt_copy_constants(module, source);
    LLVMDisposeModule(source);
  }
  LLVMContextDispose(context);
}
