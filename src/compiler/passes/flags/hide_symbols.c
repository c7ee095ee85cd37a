/* Applies -fvisibility=hidden on the host, after clang has registered the variables.
 *
 * clang 22 makes no offload entry for a hidden `declare target` variable, so a map of it misses the
 * device's copy. `lighter cc` therefore passes -fvisibility=protected instead, and sets
 * LIGHTER_CC_HIDE. This pass then hides each protected symbol. That is safe because an entry holds
 * its variable's address and name, and needs no exported symbol on the host. */
#include <stdlib.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

static void hide_all(LLVMValueRef symbol, LLVMValueRef (*next)(LLVMValueRef)) {
  for (; symbol; symbol = next(symbol))
    if (LLVMGetVisibility(symbol) == LLVMProtectedVisibility)
      LLVMSetVisibility(symbol, LLVMHiddenVisibility);
}

void lt_hide_symbols(LLVMModuleRef module) {
  if (!getenv("LIGHTER_CC_HIDE"))
    return;
  hide_all(LLVMGetFirstFunction(module), LLVMGetNextFunction);
  hide_all(LLVMGetFirstGlobal(module), LLVMGetNextGlobal);
  hide_all(LLVMGetFirstGlobalAlias(module), LLVMGetNextGlobalAlias);
  hide_all(LLVMGetFirstGlobalIFunc(module), LLVMGetNextGlobalIFunc);
}
