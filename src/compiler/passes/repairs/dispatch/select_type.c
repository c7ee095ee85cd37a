/* Repairs Fortran's `select type` on objects that the host made.
 *
 * A polymorphic object's descriptor points to the description of its type, and in a mapped object
 * that is the host's description. flang compares that address with the device's description, so no
 * test succeeds. The pass sends the address through the lookup that virtual tables use, which
 * returns device addresses unchanged. */
#include <string.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/common/library.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/repairs/dispatch/lookup.h"

/* flang compares addresses as integers. Returns the pointer behind such an integer. */
static LLVMValueRef address_in(LLVMValueRef value) {
  bool is_cast = LLVMIsAPtrToIntInst(value) ||
                 (LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMPtrToInt);
  return is_cast ? LLVMGetOperand(value, 0) : value;
}

/* `type is` compares the object's description with the device's own. */
static void look_up_tested_type(LLVMModuleRef module, LLVMValueRef test, unsigned side) {
  LLVMValueRef known =
      LLVMIsAGlobalVariable(ir_strip_casts(address_in(LLVMGetOperand(test, side))));
  if (!known || !ir_name_starts(known, "_Q") || !strstr(ir_name(known), "EXdtX"))
    return;
  lookup_export_table(module, known);
  LLVMValueRef tested = LLVMGetOperand(test, !side),
               found = lookup_build_call(test, address_in(tested));
  LLVMBuilderRef builder = ir_builder_before(test);
  LLVMSetOperand(test, !side, LLVMBuildPointerCast(builder, found, LLVMTypeOf(tested), ""));
  LLVMDisposeBuilder(builder);
}

/* `class is` links only on the CPU device, where flang's library can read the host's descriptions.
 * The object may point to the host's description or the device's, so the test runs against both. */
static void test_class_twice(LLVMValueRef test) {
  LLVMValueRef known = LLVMIsAGlobalVariable(LLVMGetOperand(test, 1));
  if (!known)
    return;
  lookup_export_table(LLVMGetGlobalParent(known), known);
  LLVMBuilderRef builder = ir_builder_before(LLVMGetNextInstruction(test));
  LLVMValueRef second = LLVMInstructionClone(test);
  LLVMSetOperand(second, 1,
                 ir_build_call(builder, REVERSE_LOOKUP_FUNCTION, LLVMTypeOf(known), &known, 1));
  LLVMInsertIntoBuilder(builder, second);
  LLVMValueRef either = LLVMBuildOr(builder, second, second, "");
  LLVMReplaceAllUsesWith(test, either);
  LLVMSetOperand(either, 0, test);
  LLVMDisposeBuilder(builder);
}

/* flang's code for the CPU device does not go through the link's passes. */
static void finish_for_cpu(LLVMModuleRef module) {
  ir_each_call_with_prefix(module, "_FortranAClassIs", test_class_twice);
  if (!LLVMGetNamedFunction(module, LOOKUP_FUNCTION) &&
      !LLVMGetNamedFunction(module, REVERSE_LOOKUP_FUNCTION))
    return;
  ir_link_support(module, "lookup");
  LLVMSetLinkage(LLVMGetNamedGlobal(module, "__omp_rtl_device_environment"), LLVMWeakAnyLinkage);
}

void lt_repair_select_type(LLVMModuleRef module) {
  if (!ir_is_from_flang(module))
    return;
  IR_EACH_FUNCTION (function, module)
    IR_EACH_INSTRUCTION (test, function)
      for (unsigned side = 0; LLVMIsAICmpInst(test) && side < 2; side++)
        look_up_tested_type(module, test, side);
  if (ir_target_of(module) == IR_CPU_DEVICE)
    finish_for_cpu(module);
}
