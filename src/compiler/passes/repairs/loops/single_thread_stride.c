/* Makes `distribute parallel for schedule(static, 1)` run every iteration in a team of one thread.
 *
 * For that schedule clang steps its counter by the stride that __kmpc_for_static_init returns.
 * libomp gives a single thread the whole loop as one chunk, with a stride that leads past its end,
 * so only the first iteration runs. After each such call the pass adds
 *
 *     if (omp_get_num_threads() == 1) upper = lower, stride = 1;
 *
 * which is what the schedule means, and so is right for any loop that has it. */
#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

#define REPAIRED "lighter-lone-thread"

/* Arguments of __kmpc_for_static_init. */
enum { SCHEDULE = 2, LOWER = 4, UPPER = 5, STRIDE = 6, CHUNK = 8 };
enum { STATIC_CHUNKS = 33, MODIFIERS = 3 << 29 };

static bool is_constant(LLVMValueRef value, uint64_t number, uint64_t ignored_bits) {
  return LLVMIsAConstantInt(value) && (LLVMConstIntGetZExtValue(value) & ~ignored_bits) == number;
}

/* The body of a combined loop takes its team's bounds, after the two thread numbers. */
static bool takes_team_bounds(LLVMValueRef function) {
  return LLVMCountParams(function) >= 4 &&
         LLVMGetTypeKind(LLVMTypeOf(LLVMGetParam(function, 2))) == LLVMIntegerTypeKind &&
         LLVMGetTypeKind(LLVMTypeOf(LLVMGetParam(function, 3))) == LLVMIntegerTypeKind;
}

static void store_if(LLVMBuilderRef builder, LLVMValueRef condition, LLVMValueRef value,
                     LLVMValueRef address) {
  LLVMValueRef old = LLVMBuildLoad2(builder, LLVMTypeOf(value), address, "");
  LLVMBuildStore(builder, LLVMBuildSelect(builder, condition, value, old, ""), address);
}

static void repair(LLVMValueRef call) {
  LLVMValueRef one = LLVMGetOperand(call, CHUNK);
  if (!is_constant(LLVMGetOperand(call, SCHEDULE), STATIC_CHUNKS, MODIFIERS) ||
      !is_constant(one, 1, 0) || !takes_team_bounds(ir_function_of(call)) ||
      ir_has_attribute(call, REPAIRED))
    return;
  ir_add_attribute(call, REPAIRED);
  LLVMBuilderRef builder = ir_builder_before(LLVMGetNextInstruction(call));
  LLVMTypeRef i32 = LLVMTypeOf(LLVMGetOperand(call, SCHEDULE));
  LLVMValueRef threads = ir_build_call(builder, "omp_get_num_threads", i32, NULL, 0);
  LLVMValueRef is_single_thread =
      LLVMBuildICmp(builder, LLVMIntEQ, threads, LLVMConstInt(i32, 1, false), "");
  store_if(builder, is_single_thread,
           LLVMBuildLoad2(builder, LLVMTypeOf(one), LLVMGetOperand(call, LOWER), ""),
           LLVMGetOperand(call, UPPER));
  store_if(builder, is_single_thread, one, LLVMGetOperand(call, STRIDE));
  LLVMDisposeBuilder(builder);
}

void lt_repair_single_thread_stride(LLVMModuleRef module) {
  ir_each_call_with_prefix(module, "__kmpc_for_static_init_", repair);
}
