/* Repairs reductions of `double _Complex`, `long double` and `__int128` on a CPU.
 *
 * clang 22 lets libomp choose how to combine: a switch on the result of __kmpc_reduce has a case
 * with atomics. For more than 8 bytes that case calls libatomic, which clang does not link. So here
 * it goes, with the flag that offers it, and libomp takes a lock or a tree instead. */
#include "compiler/passes/ir.h"
#include "compiler/passes/passes.h"

/* Of libomp's ident_t, and of the switch: the default, and then the cases 1 and 2. */
enum { IDENT_MEMBERS = 5, IDENT_FLAGS = 1, OFFERS_ATOMICS = 0x10 };
enum { DONE = 0, WITH_ATOMICS = 2, SUCCESSORS = 3 };

static bool needs_library(LLVMTargetDataRef layout, LLVMValueRef at) {
  if (LLVMIsAAtomicRMWInst(at) || LLVMIsAAtomicCmpXchgInst(at))
    return LLVMABISizeOfType(layout, LLVMTypeOf(LLVMGetOperand(at, 1))) > sizeof(uint64_t);
  return ir_callee(at) && ir_name_starts(ir_callee(at), "__atomic_");
}

/* The case's blocks lie together, and the code after the switch follows them. */
static bool case_needs_library(LLVMTargetDataRef layout, LLVMValueRef choice) {
  LLVMValueRef end = LLVMGetFirstInstruction(LLVMGetSuccessor(choice, DONE));
  for (LLVMValueRef at = LLVMGetFirstInstruction(LLVMGetSuccessor(choice, WITH_ATOMICS));
       at && at != end; at = ir_next_instruction(at))
    if (needs_library(layout, at))
      return true;
  return false;
}

/* Other calls may share the old one. */
static LLVMValueRef ident_without_atomics(LLVMModuleRef module, LLVMValueRef ident) {
  LLVMValueRef members[IDENT_MEMBERS];
  for (unsigned i = 0; i < IDENT_MEMBERS; i++)
    members[i] = LLVMGetAggregateElement(LLVMGetInitializer(ident), i);
  uint64_t flags = LLVMConstIntGetZExtValue(members[IDENT_FLAGS]) & ~(uint64_t)OFFERS_ATOMICS;
  members[IDENT_FLAGS] = LLVMConstInt(LLVMTypeOf(members[IDENT_FLAGS]), flags, false);
  LLVMTypeRef type = LLVMGlobalGetValueType(ident);
  LLVMValueRef copy = LLVMAddGlobal(module, type, "");
  LLVMSetInitializer(copy, LLVMConstNamedStruct(type, members, IDENT_MEMBERS));
  LLVMSetGlobalConstant(copy, true);
  LLVMSetLinkage(copy, LLVMPrivateLinkage);
  return copy;
}

static void repair_calls(LLVMModuleRef module, const char *name) {
  struct ir_list calls = ir_calls_of(LLVMGetNamedFunction(module, name));
  IR_EACH (call, calls) {
    LLVMValueRef choice = LLVMIsASwitchInst(LLVMGetNextInstruction(call));
    LLVMValueRef ident = LLVMIsAGlobalVariable(LLVMGetOperand(call, 0));
    if (!choice || !ident || LLVMGetNumSuccessors(choice) != SUCCESSORS ||
        !case_needs_library(LLVMGetModuleDataLayout(module), choice))
      continue;
    LLVMSetOperand(call, 0, ident_without_atomics(module, ident));
    LLVMSetSuccessor(choice, WITH_ATOMICS, LLVMGetSuccessor(choice, DONE));
  }
  ir_list_free(&calls);
}

void lt_reduce_without_libatomic(LLVMModuleRef module) {
  repair_calls(module, "__kmpc_reduce");
  repair_calls(module, "__kmpc_reduce_nowait");
}
