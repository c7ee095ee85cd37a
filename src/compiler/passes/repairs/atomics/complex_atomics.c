/* Repairs Fortran's atomic operations on complex numbers, which flang makes into library calls.
 *
 * For an update, flang passes the size of a pointer instead of the number's, which loses the
 * imaginary part of a complex(8). On AMD it also passes addresses in the private address space. The
 * pass takes the size from the type of the value that the call loads, and casts each address to a
 * generic pointer. */
#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

enum { SIZE = 0, VALUE = 2, MAX_ARGUMENTS = 6 };

/* Returns the complex type that is loaded from the address or stored there, or null. */
static LLVMTypeRef type_at(LLVMValueRef address) {
  IR_EACH_USE (use, ir_strip_casts(address)) {
    LLVMValueRef user = LLVMGetUser(use);
    LLVMTypeRef type = LLVMTypeOf(LLVMIsAStoreInst(user) ? LLVMGetOperand(user, 0) : user);
    if (LLVMGetTypeKind(type) == LLVMStructTypeKind)
      return type;
  }
  return NULL;
}

static void repair(LLVMValueRef call) {
  LLVMTypeRef type =
      LLVMGetNumArgOperands(call) > VALUE ? type_at(LLVMGetOperand(call, VALUE)) : NULL;
  if (!type)
    return;
  LLVMValueRef arguments[MAX_ARGUMENTS];
  unsigned count = LLVMGetNumArgOperands(call);
  LLVMTypeRef generic = LLVMPointerTypeInContext(LLVMGetTypeContext(type), IR_GENERIC_SPACE);
  LLVMBuilderRef builder = ir_builder_before(call);
  for (unsigned i = 0; i < count; i++) {
    arguments[i] = LLVMGetOperand(call, i);
    if (LLVMGetTypeKind(LLVMTypeOf(arguments[i])) == LLVMPointerTypeKind)
      arguments[i] = LLVMBuildPointerCast(builder, arguments[i], generic, "");
  }
  arguments[SIZE] = LLVMConstInt(LLVMTypeOf(LLVMGetOperand(call, SIZE)),
                                 LLVMABISizeOfType(ir_layout_of(call), type), false);
  LLVMReplaceAllUsesWith(
      call, ir_build_call(builder, ir_name(ir_callee(call)), LLVMTypeOf(call), arguments, count));
  LLVMDisposeBuilder(builder);
  LLVMInstructionEraseFromParent(call);
}

void lt_repair_complex_atomics(LLVMModuleRef module) {
  if (!ir_is_from_flang(module))
    return;
  ir_each_call_with_prefix(module, "__atomic_load", repair);
  ir_each_call_with_prefix(module, "__atomic_compare_exchange", repair);
}
