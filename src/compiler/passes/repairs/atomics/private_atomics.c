/* Repairs atomic instructions on a thread's own stack, which NVIDIA's GPUs do not support.
 *
 * `omp atomic` may name any variable. Where NVIDIA's back end can see that the variable is local,
 * it crashes on most operations. Where it cannot, the kernel faults.
 *
 * No other thread can reach such a variable, so plain loads and stores do the same. The pass uses
 * them where the pointer is known to be local, and tests the pointer at run time where it may be
 * local. It runs last, when most pointers have been traced and most kernels have no stack left. */
#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/repairs/atomics/atomics.h"

static LLVMValueRef build_min_max(LLVMBuilderRef builder, LLVMIntPredicate test, LLVMValueRef old,
                                  LLVMValueRef operand) {
  return LLVMBuildSelect(builder, LLVMBuildICmp(builder, test, old, operand, ""), old, operand, "");
}

static LLVMValueRef call_intrinsic(LLVMBuilderRef builder, const char *name, LLVMValueRef old,
                                   LLVMValueRef operand) {
  return ir_build_intrinsic(builder, name, (LLVMValueRef[]){old, operand}, 2);
}

/* Builds the operations that wrap or saturate: uinc_wrap, udec_wrap, usub_cond and usub_sat. */
static LLVMValueRef build_bounded(LLVMBuilderRef builder, LLVMAtomicRMWBinOp operation,
                                  LLVMValueRef old, LLVMValueRef operand) {
  LLVMValueRef zero = LLVMConstNull(LLVMTypeOf(old)), one = LLVMConstInt(LLVMTypeOf(old), 1, false);
  LLVMValueRef is_below = LLVMBuildICmp(builder, LLVMIntULT, old, operand, "");
  if (operation == LLVMAtomicRMWBinOpUIncWrap)
    return LLVMBuildSelect(builder, is_below, LLVMBuildAdd(builder, old, one, ""), zero, "");
  if (operation == LLVMAtomicRMWBinOpUDecWrap)
    return build_min_max(builder, LLVMIntULT, LLVMBuildSub(builder, old, one, ""), operand);
  return LLVMBuildSelect(builder, is_below, operation == LLVMAtomicRMWBinOpUSubSat ? zero : old,
                         LLVMBuildSub(builder, old, operand, ""), "");
}

static LLVMValueRef build_update(LLVMBuilderRef builder, LLVMAtomicRMWBinOp operation,
                                 LLVMValueRef old, LLVMValueRef operand) {
  // clang-format off
  switch (operation) {
  case LLVMAtomicRMWBinOpXchg: return operand;
  case LLVMAtomicRMWBinOpAdd: return LLVMBuildAdd(builder, old, operand, "");
  case LLVMAtomicRMWBinOpSub: return LLVMBuildSub(builder, old, operand, "");
  case LLVMAtomicRMWBinOpAnd: return LLVMBuildAnd(builder, old, operand, "");
  case LLVMAtomicRMWBinOpNand: return LLVMBuildNot(builder, LLVMBuildAnd(builder, old, operand, ""), "");
  case LLVMAtomicRMWBinOpOr: return LLVMBuildOr(builder, old, operand, "");
  case LLVMAtomicRMWBinOpXor: return LLVMBuildXor(builder, old, operand, "");
  case LLVMAtomicRMWBinOpMax: return build_min_max(builder, LLVMIntSGT, old, operand);
  case LLVMAtomicRMWBinOpMin: return build_min_max(builder, LLVMIntSLT, old, operand);
  case LLVMAtomicRMWBinOpUMax: return build_min_max(builder, LLVMIntUGT, old, operand);
  case LLVMAtomicRMWBinOpUMin: return build_min_max(builder, LLVMIntULT, old, operand);
  case LLVMAtomicRMWBinOpFAdd: return LLVMBuildFAdd(builder, old, operand, "");
  case LLVMAtomicRMWBinOpFSub: return LLVMBuildFSub(builder, old, operand, "");
  case LLVMAtomicRMWBinOpFMax: return call_intrinsic(builder, "llvm.maxnum", old, operand);
  case LLVMAtomicRMWBinOpFMin: return call_intrinsic(builder, "llvm.minnum", old, operand);
  case LLVMAtomicRMWBinOpFMaximum: return call_intrinsic(builder, "llvm.maximum", old, operand);
  case LLVMAtomicRMWBinOpFMinimum: return call_intrinsic(builder, "llvm.minimum", old, operand);
  default: return build_bounded(builder, operation, old, operand);
  }
  // clang-format on
}

static LLVMValueRef build_plain(LLVMBuilderRef builder, LLVMValueRef atomic) {
  LLVMValueRef pointer = ir_accessed_pointer(atomic);
  if (LLVMIsAStoreInst(atomic))
    return LLVMBuildStore(builder, LLVMGetOperand(atomic, 0), pointer);
  if (LLVMIsALoadInst(atomic))
    return LLVMBuildLoad2(builder, LLVMTypeOf(atomic), pointer, "");
  LLVMValueRef operand = LLVMGetOperand(atomic, 1);
  LLVMValueRef old = LLVMBuildLoad2(builder, LLVMTypeOf(operand), pointer, "");
  if (LLVMIsAAtomicRMWInst(atomic)) {
    LLVMBuildStore(builder, build_update(builder, LLVMGetAtomicRMWBinOp(atomic), old, operand),
                   pointer);
    return old;
  }
  LLVMValueRef matches = LLVMBuildICmp(builder, LLVMIntEQ, old, operand, "");
  LLVMBuildStore(builder, LLVMBuildSelect(builder, matches, LLVMGetOperand(atomic, 2), old, ""),
                 pointer);
  LLVMValueRef pair = LLVMBuildInsertValue(builder, LLVMGetPoison(LLVMTypeOf(atomic)), old, 0, "");
  return LLVMBuildInsertValue(builder, pair, matches, 1, "");
}

static bool is_atomic(LLVMValueRef instruction) {
  return LLVMIsAtomic(instruction) && !LLVMIsAFenceInst(instruction);
}

static bool has_stack(LLVMValueRef function) {
  IR_EACH_INSTRUCTION (instruction, function)
    if (LLVMIsAAllocaInst(instruction))
      return true;
  return false;
}

static void repair(LLVMValueRef atomic, bool may_see_stack, unsigned mark) {
  LLVMValueRef pointer = ir_accessed_pointer(atomic), object = ir_underlying_object(pointer);
  unsigned space = LLVMGetPointerAddressSpace(LLVMTypeOf(object));
  bool is_from_host = LLVMIsAArgument(object) && ir_is_kernel(ir_function_of(atomic));
  LLVMBuilderRef builder = ir_builder_before(atomic);
  if (LLVMIsAAllocaInst(object) || space == IR_PRIVATE_SPACE) {
    LLVMReplaceAllUsesWith(atomic, build_plain(builder, atomic));
    LLVMInstructionEraseFromParent(atomic);
  } else if (may_see_stack && space == IR_GENERIC_SPACE && !LLVMIsAConstant(object) &&
             !is_from_host) {
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(pointer));
    LLVMSetMetadata(atomic, mark, ir_empty_node(context));
    ir_add_alternative(atomic,
                       ir_build_call(builder, "llvm.nvvm.isspacep.local",
                                     LLVMInt1TypeInContext(context), &pointer, 1),
                       build_plain);
  }
  LLVMDisposeBuilder(builder);
}

void lt_lower_private_atomics(LLVMModuleRef module) {
  unsigned mark = ir_metadata_kind(module, "lighter.not_local");
  IR_EACH_FUNCTION (function, module) {
    struct ir_list atomics = {0};
    IR_EACH_INSTRUCTION (instruction, function)
      if (is_atomic(instruction) && !LLVMGetMetadata(instruction, mark))
        ir_list_add(&atomics, instruction);
    bool may_see_stack = atomics.count && (!ir_is_kernel(function) || has_stack(function));
    IR_EACH (atomic, atomics)
      repair(atomic, may_see_stack, mark);
    ir_list_free(&atomics);
  }
}
