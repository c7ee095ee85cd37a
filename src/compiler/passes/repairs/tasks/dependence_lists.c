/* Gives each thread its own list of a task's dependences.
 *
 * flang fills that list just before the call that takes it, but allocates it at the start of the
 * procedure, outside any `parallel`. So all threads write to one list, and a task may get another's
 * dependences. Where the outlined region loads the list's address, the pass substitutes a local.
 * Nothing else uses the list, and the runtime has finished with it when the call returns. */
#include <string.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

/* Returns the type that the instruction indexes if that is flang's list of dependences, and
 * otherwise null. */
static LLVMTypeRef indexed_list(LLVMValueRef instruction) {
  if (!LLVMIsAGetElementPtrInst(instruction))
    return NULL;
  LLVMTypeRef list = LLVMGetGEPSourceElementType(instruction);
  if (LLVMGetTypeKind(list) != LLVMArrayTypeKind ||
      LLVMGetTypeKind(LLVMGetElementType(list)) != LLVMStructTypeKind)
    return NULL;
  const char *name = LLVMGetStructName(LLVMGetElementType(list));
  return name && !strcmp(name, "struct.kmp_dep_info") ? list : NULL;
}

static void repair(LLVMValueRef call) {
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
    LLVMValueRef address = ir_strip_casts(LLVMGetOperand(call, i));
    if (!LLVMIsALoadInst(address))
      continue;
    IR_EACH_USE (use, address) {
      LLVMTypeRef list = indexed_list(LLVMGetUser(use));
      if (list) {
        LLVMValueRef own = ir_add_local(ir_function_of(call), list, sizeof(uint64_t));
        LLVMReplaceAllUsesWith(address, ir_is_private_pointer(address) ? ir_strip_casts(own) : own);
        break;
      }
    }
  }
}

void lt_repair_dependence_lists(LLVMModuleRef module) {
  ir_each_call_with_prefix(module, "__kmpc_omp_task_with_deps", repair);
  ir_each_call_with_prefix(module, "__kmpc_omp_wait_deps", repair);
}
