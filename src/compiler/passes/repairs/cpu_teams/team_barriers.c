/* Makes the host's teams combine their reductions without a barrier.
 *
 * In a barrier between teams, libomp finds the task queues of whichever parallel region had those
 * threads before, and aborts if that had tasks. The end of `teams` waits for all teams anyway. So
 * the pass makes the reduction `nowait`, and withholds the combiner for a tree reduction, which
 * would need a barrier. */
#include <string.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

/* Arguments of __kmpc_fork_teams and of __kmpc_reduce, respectively. */
enum { BODY = 2, COMBINER = 5 };

static void call_instead(LLVMValueRef call, const char *name) {
  LLVMModuleRef module = LLVMGetGlobalParent(ir_callee(call));
  LLVMValueRef function = LLVMGetNamedFunction(module, name);
  if (!function)
    function = LLVMAddFunction(module, name, LLVMGetCalledFunctionType(call));
  LLVMSetOperand(call, LLVMGetNumArgOperands(call), function);
}

/* With -g, the body only calls a function whose name is its own and a suffix. */
static void repair_body(LLVMValueRef body) {
  IR_EACH_INSTRUCTION (call, body) {
    LLVMValueRef callee = ir_callee(call);
    if (ir_is_call_of(call, "__kmpc_reduce"))
      call_instead(call, "__kmpc_reduce_nowait");
    else if (ir_is_call_of(call, "__kmpc_end_reduce"))
      call_instead(call, "__kmpc_end_reduce_nowait");
    else if (callee && ir_name_starts(callee, ir_name(body)) &&
             !strcmp(ir_name(callee) + strlen(ir_name(body)), "_debug__"))
      repair_body(callee);
    if (ir_is_call_of(call, "__kmpc_reduce_nowait"))
      LLVMSetOperand(call, COMBINER, LLVMConstNull(LLVMTypeOf(LLVMGetOperand(call, COMBINER))));
  }
}

static void repair(LLVMValueRef fork) {
  if (LLVMIsAFunction(LLVMGetOperand(fork, BODY)))
    repair_body(LLVMGetOperand(fork, BODY));
}

void lt_repair_team_barriers(LLVMModuleRef module) {
  ir_each_call_with_prefix(module, "__kmpc_fork_teams", repair);
}
