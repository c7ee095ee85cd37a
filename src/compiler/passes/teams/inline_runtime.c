/* Inlines regions and the runtime into kernels, and constant-folds each kernel's environment.
 *
 * As it starts, a kernel stores pointers to its kernel and launch environments in shared memory,
 * for the runtime's functions. Where those functions have been inlined into the kernel, the stored
 * values replace the loads. The mode and the limits in the kernel environment are constants, so the
 * tests on them then fold away. */
#include "compiler/passes/passes.h"
#include "compiler/passes/teams/runtime.h"

static bool is_called_once(LLVMValueRef function) {
  LLVMUseRef use = LLVMGetFirstUse(function);
  return use && !LLVMGetNextUse(use);
}

/* The kernel stores to the variable once, as it starts. */
static void forward_store(LLVMValueRef kernel, LLVMValueRef variable) {
  LLVMValueRef stored = NULL;
  struct ir_list loads = {0};
  IR_EACH_INSTRUCTION (at, kernel)
    if (LLVMIsAStoreInst(at) && ir_strip_casts(LLVMGetOperand(at, 1)) == variable)
      stored = LLVMGetOperand(at, 0);
    else if (LLVMIsALoadInst(at) && ir_strip_casts(LLVMGetOperand(at, 0)) == variable)
      ir_list_add(&loads, at);
  IR_EACH (load, loads)
    if (stored && !LLVMIsAInstruction(stored) && LLVMTypeOf(load) == LLVMTypeOf(stored)) {
      LLVMReplaceAllUsesWith(load, stored);
      LLVMInstructionEraseFromParent(load);
    }
  ir_list_free(&loads);
}

/* Returns false if anything but a store uses the variable. */
static bool list_stores(LLVMValueRef variable, struct ir_list *stores) {
  IR_EACH_USE (use, variable) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAStoreInst(user))
      ir_list_add(stores, user);
    else if (!LLVMIsAConstantExpr(user) || !list_stores(user, stores))
      return false;
  }
  return true;
}

/* The dead stores are removed here because LLVM keeps a global pointer that is never read, for the
 * sake of leak checkers. */
static void fold_variable(LLVMModuleRef module, const char *name) {
  LLVMValueRef variable = LLVMGetNamedGlobal(module, name);
  if (!variable)
    return;
  IR_EACH_FUNCTION (function, module)
    if (ir_is_kernel(function))
      forward_store(function, variable);
  struct ir_list stores = {0};
  if (list_stores(variable, &stores))
    IR_EACH (store, stores)
      LLVMInstructionEraseFromParent(store);
  ir_list_free(&stores);
}

void lt_inline_runtime(LLVMModuleRef module) {
  LLVMValueRef kept = LLVMGetNamedGlobal(module, "__lighter_kept_for_passes");
  if (!kept)
    return;
  LLVMSetInitializer(kept, LLVMConstNull(LLVMGlobalGetValueType(kept)));
  IR_EACH_FUNCTION (function, module)
    if (is_region(function) || runtime_is_teams_reduction(function)) {
      ir_remove_attribute(function, "noinline");
      ir_remove_attribute(function, "optnone");
      if (is_called_once(function))
        ir_add_attribute(function, "alwaysinline");
    }
  /* The second round inlines the functions that were passed to the runtime. */
  ir_run_llvm_passes(module, "globaldce,always-inline,always-inline,globaldce");
  fold_variable(module, "lt_kernel");
  fold_variable(module, "lt_launch");
}
