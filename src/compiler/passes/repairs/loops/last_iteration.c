/* Keeps `lastprivate` and `linear` right under a dynamic schedule on a CPU.
 *
 * clang copies those variables out after the loop, from the thread whose latest chunk was the last
 * one. It also makes `dynamic` nonmonotonic, and libomp then lets a thread that has run the last
 * chunk steal an earlier one, so no thread copies. The pass makes the schedules monotonic in any
 * function that asks which chunk was last. OpenMP allows a monotonic schedule wherever it allows a
 * nonmonotonic one. */
#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

/* Arguments of __kmpc_dispatch_init and __kmpc_dispatch_next. */
enum { SCHEDULE = 2, IS_LAST = 2 };
enum { MONOTONIC = 1 << 29, NONMONOTONIC = 1 << 30 };

static bool is_loaded(LLVMValueRef address) {
  IR_EACH_USE (use, address)
    if (LLVMIsALoadInst(LLVMGetUser(use)))
      return true;
  return false;
}

static bool asks_for_last_chunk(LLVMValueRef function) {
  IR_EACH_INSTRUCTION (instruction, function) {
    LLVMValueRef callee = ir_callee(instruction);
    if (callee && ir_name_starts(callee, "__kmpc_dispatch_next_") &&
        is_loaded(LLVMGetOperand(instruction, IS_LAST)))
      return true;
  }
  return false;
}

static void make_monotonic(LLVMValueRef call) {
  LLVMValueRef schedule = LLVMIsAConstantInt(LLVMGetOperand(call, SCHEDULE));
  uint64_t bits = schedule ? LLVMConstIntGetZExtValue(schedule) : 0;
  if (bits & NONMONOTONIC && asks_for_last_chunk(ir_function_of(call)))
    LLVMSetOperand(call, SCHEDULE,
                   LLVMConstInt(LLVMTypeOf(schedule), bits ^ NONMONOTONIC ^ MONOTONIC, false));
}

void lt_repair_last_iteration(LLVMModuleRef module) {
  ir_each_call_with_prefix(module, "__kmpc_dispatch_init_", make_monotonic);
}
