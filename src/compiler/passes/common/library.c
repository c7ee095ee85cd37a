/* Implements library.h with LLVM's lazy bitcode reader and its module linker. */
#include "compiler/passes/common/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <stdio.h>
#include <string.h>

#include "compiler/passes/common/ir.h"

bool ir_link_library(LLVMModuleRef module, const char *path) {
  LLVMMemoryBufferRef bytes;
  LLVMModuleRef library;
  char *message;
  if (LLVMCreateMemoryBufferWithContentsOfFile(path, &bytes, &message)) {
    LLVMDisposeMessage(message);
    return false;
  }
  /* Only the functions that get linked are parsed. The library owns the buffer from here on. */
  if (LLVMGetBitcodeModuleInContext2(LLVMGetModuleContext(module), bytes, &library))
    return false;
  LLVMSetTarget(library, LLVMGetTarget(module));
  LLVMSetDataLayout(library, LLVMGetDataLayoutStr(module));
  /* LLVM links a linkonce_odr function only if it is used. The attribute identifies such functions
   * after the link. */
  static const char mark[] = "lighter-library";
  IR_EACH_FUNCTION (function, library)
    if (!LLVMIsDeclaration(function) && LLVMGetLinkage(function) == LLVMExternalLinkage) {
      LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
      ir_add_attribute(function, mark);
    }
  if (LLVMLinkModules2(module, library))
    return false;
  IR_EACH_FUNCTION (function, module)
    if (ir_has_attribute(function, mark)) {
      LLVMSetLinkage(function, LLVMInternalLinkage);
      ir_remove_attribute(function, mark);
    }
  return true;
}

void ir_link_support(LLVMModuleRef module, const char *name) {
  static const char anchor = 0;
  Dl_info plugin;
  char path[PATH_MAX];
  dladdr(&anchor, &plugin);
  snprintf(path, sizeof path, "%.*s/device/%s/%s.bc",
           (int)(strrchr(plugin.dli_fname, '/') - plugin.dli_fname), plugin.dli_fname,
           LLVMGetTarget(module), name);
  if (!ir_link_library(module, path))
    ir_refuse(LLVMGetFirstFunction(module), "cannot read %s, which is part of Lighter", path);
}
