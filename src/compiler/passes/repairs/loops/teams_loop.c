/* Makes `teams loop` run every iteration on a GPU, when it is not combined with its `target`.
 *
 * clang 22 distributes such a loop in chunks that have one iteration for each of a team's threads,
 * as it does for `distribute parallel for`. It then starts no threads, and runs only the first
 * iteration of each chunk. The pass sets the chunk size to 1 where a team does not pass its chunk
 * to a parallel region. */
#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

/* Arguments of __kmpc_distribute_static_init. */
enum { LOWER = 4, CHUNK = 8 };

/* A region's arguments are pointers, so an integer is cast to one. */
static bool becomes_argument(LLVMValueRef value) {
  IR_EACH_USE (use, value) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAIntToPtrInst(user) ||
        ((LLVMIsALoadInst(user) || LLVMIsACastInst(user)) && becomes_argument(user)))
      return true;
  }
  return false;
}

static void repair(LLVMValueRef call) {
  LLVMValueRef chunk = LLVMGetOperand(call, CHUNK);
  LLVMValueRef source = LLVMIsACastInst(chunk) ? LLVMGetOperand(chunk, 0) : chunk;
  if (ir_is_call_of(source, "__kmpc_get_hardware_num_threads_in_block") &&
      !becomes_argument(LLVMGetOperand(call, LOWER)))
    LLVMSetOperand(call, CHUNK, LLVMConstInt(LLVMTypeOf(chunk), 1, false));
}

void lt_repair_teams_loop(LLVMModuleRef module) {
  ir_each_call_with_prefix(module, "__kmpc_distribute_static_init_", repair);
}
