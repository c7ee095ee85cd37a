/* Repairs a small complex number that a region captures by value, with -g on NVIDIA.
 *
 * With -g, a region's function is a wrapper that calls another with the body. The callee takes such
 * a number by address (`byval`), but clang passes the number's bits. Those bits are loaded from a
 * local, so the pass passes that local's address instead. */
#include <string.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

static void repair(LLVMValueRef call) {
  unsigned byval = LLVMGetEnumAttributeKindForName("byval", strlen("byval"));
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
    LLVMAttributeRef by_address = LLVMGetEnumAttributeAtIndex(ir_callee(call), i + 1, byval);
    LLVMValueRef bits = LLVMIsALoadInst(LLVMGetOperand(call, i));
    if (!by_address || !bits || LLVMGetCallSiteEnumAttribute(call, i + 1, byval))
      continue;
    LLVMSetOperand(call, i, LLVMGetOperand(bits, 0));
    LLVMAddCallSiteAttribute(call, i + 1, by_address);
  }
}

void lt_repair_captured_complex(LLVMModuleRef module) {
  IR_EACH_FUNCTION (function, module) {
    if (!strstr(ir_name(function), "_debug__"))
      continue;
    struct ir_list calls = ir_calls_of(function);
    IR_EACH (call, calls)
      repair(call);
    ir_list_free(&calls);
  }
}
