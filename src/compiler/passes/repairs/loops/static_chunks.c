/* Lets a GPU deal out a loop's chunks exactly as its `schedule` and `dist_schedule` clauses say.
 *
 * clang asks the runtime for its own default schedule just as for one from a clause. The pass marks
 * the default for teams, which the runtime is free to change.
 *
 * clang also steps from chunk to chunk in the loop counter's own type, which overflows after the
 * last chunk of a very long loop. Where a clause asked for the chunks, those additions now
 * saturate, and the pass tells the runtime so. The largest value lies beyond every iteration, so it
 * ends the loop. A default schedule keeps the cheaper additions. */
#include <string.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"
#include "device/schedules.h"

/* Arguments of __kmpc_for_static_init and __kmpc_distribute_static_init. */
enum { KIND = 2, STRIDE = 6, CHUNK = 8 };

static void add_to_kind(LLVMValueRef call, unsigned bit) {
  LLVMValueRef kind = LLVMGetOperand(call, KIND);
  LLVMSetOperand(call, KIND,
                 LLVMConstInt(LLVMTypeOf(kind), LLVMConstIntGetZExtValue(kind) | bit, false));
}

static void list_additions(LLVMValueRef value, struct ir_list *additions) {
  IR_EACH_USE (use, value) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsALoadInst(user) || LLVMIsAAddrSpaceCastInst(user))
      list_additions(user, additions);
    else if (LLVMGetInstructionOpcode(user) == LLVMAdd)
      ir_list_add(additions, user);
  }
}

static void saturate(LLVMValueRef call, const char *intrinsic) {
  struct ir_list additions = {0};
  list_additions(ir_strip_casts(LLVMGetOperand(call, STRIDE)), &additions);
  IR_EACH (addition, additions) {
    LLVMBuilderRef builder = ir_builder_before(addition);
    LLVMValueRef terms[] = {LLVMGetOperand(addition, 0), LLVMGetOperand(addition, 1)};
    LLVMReplaceAllUsesWith(addition, ir_build_intrinsic(builder, intrinsic, terms, 2));
    LLVMDisposeBuilder(builder);
    LLVMInstructionEraseFromParent(addition);
  }
  if (additions.count)
    add_to_kind(call, LT_KIND_SATURATES);
  ir_list_free(&additions);
}

/* The default for threads is chunks of one with no modifier. The clang plugin gives every
 * `schedule(static, n)` a modifier. */
static bool has_chunks_from_clause(int32_t kind, LLVMValueRef chunk) {
  if (lt_loop_kind(kind) == LT_KIND_CHUNKS)
    return kind != LT_KIND_CHUNKS || chunk != LLVMConstInt(LLVMTypeOf(chunk), 1, false);
  return lt_loop_kind(kind) == LT_KIND_SIMD_CHUNKS || kind == LT_KIND_TEAM_CHUNKS;
}

static void repair(LLVMValueRef call) {
  LLVMValueRef callee = ir_callee(call), chunk = LLVMGetOperand(call, CHUNK);
  if (!LLVMIsDeclaration(callee) || !LLVMIsAConstantInt(LLVMGetOperand(call, KIND)))
    return;
  int32_t kind = (int32_t)LLVMConstIntGetZExtValue(LLVMGetOperand(call, KIND));
  const char *counter = strrchr(ir_name(callee), '_') + 1;
  if (ir_is_call_of(LLVMIsACastInst(chunk) ? LLVMGetOperand(chunk, 0) : chunk,
                    "__kmpc_get_hardware_num_threads_in_block"))
    add_to_kind(call, LT_KIND_IS_DEFAULT);
  else if (counter[0] == '4' && has_chunks_from_clause(kind, chunk))
    saturate(call, counter[1] == 'u' ? "llvm.uadd.sat" : "llvm.sadd.sat");
}

void lt_repair_static_chunks(LLVMModuleRef module) {
  if (ir_is_from_flang(module))
    return;
  ir_each_call_with_prefix(module, "__kmpc_for_static_init_", repair);
  ir_each_call_with_prefix(module, "__kmpc_distribute_static_init_", repair);
}
