/* See library.h. */
#include "compiler/passes/repairs/library.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>

#include "compiler/passes/ir.h"

bool ir_link_library(LLVMModuleRef module, const char *path) {
  LLVMMemoryBufferRef bytes;
  LLVMModuleRef library;
  char *message;
  if (LLVMCreateMemoryBufferWithContentsOfFile(path, &bytes, &message)) {
    LLVMDisposeMessage(message);
    return false;
  }
  /* Only the functions that are taken get parsed. The library owns the bytes from here on. */
  if (LLVMGetBitcodeModuleInContext2(LLVMGetModuleContext(module), bytes, &library))
    return false;
  LLVMSetTarget(library, LLVMGetTarget(module));
  LLVMSetDataLayout(library, LLVMGetDataLayoutStr(module));
  /* LLVM links a function of this kind only if it is wanted. The attribute finds it afterwards. */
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
