/* Removes from GPU code the instrumentation that hardening and profiling options add for the host.
 *
 * clang passes -fstack-protector, -pg, -finstrument-functions and the like to the GPUs' compilers
 * too. They become attributes of functions, or calls of hooks, that need the host's C library or
 * its kind of stack. They only observe the program, so it computes the same without them. */
#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

static const char *const attributes[] = {
    "ssp",
    "sspstrong",
    "sspreq",
    "probe-stack",
    "split-stack",
    "fentry-call",
    "instrument-function-entry",
    "instrument-function-exit",
    "instrument-function-entry-inlined",
    "instrument-function-exit-inlined",
};

/* At -O0 the hooks have already become calls. Each takes its function's return address, which is
 * removed too. */
static void remove_calls(LLVMModuleRef module, const char *hook) {
  struct ir_list calls = ir_calls_of(LLVMGetNamedFunction(module, hook));
  IR_EACH (call, calls) {
    LLVMValueRef return_address = LLVMGetNumArgOperands(call) == 2 ? LLVMGetOperand(call, 1) : NULL;
    if (!return_address || !ir_callee(return_address) ||
        !ir_name_starts(ir_callee(return_address), "llvm.returnaddress"))
      continue;
    LLVMInstructionEraseFromParent(call);
    if (!LLVMGetFirstUse(return_address))
      LLVMInstructionEraseFromParent(return_address);
  }
  ir_list_free(&calls);
}

void lt_drop_host_flags(LLVMModuleRef module) {
  IR_EACH_FUNCTION (function, module)
    for (size_t i = 0; i < sizeof attributes / sizeof *attributes; i++)
      ir_remove_attribute(function, attributes[i]);
  remove_calls(module, "__cyg_profile_func_enter");
  remove_calls(module, "__cyg_profile_func_exit");
}
