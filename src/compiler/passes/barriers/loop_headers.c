/* Keeps SimplifyCFG from giving a second entry to a loop that contains a barrier.
 *
 * A loop may begin with a test whose result the code before it already knows, as with two `masked`
 * constructs. LLVM 22's SimplifyCFG then lets the threads that fail the test jump past the header.
 * With two entries, the lanes of a warp no longer run the iterations together, and reach barriers
 * at different times.
 *
 * SimplifyCFG does not bypass a block that has a convergent call. So each such header gets one,
 * called a pin, but only while that pass runs: a pin that stayed would hinder the other passes. */
#include "compiler/passes/barriers/loop_headers.h"

#include "compiler/passes/common/control_flow.h"

static LLVMValueRef pin_code(LLVMValueRef function) {
  static const char text[] = "lighter loop header";
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
  return LLVMGetInlineAsm(LLVMFunctionType(LLVMVoidTypeInContext(context), NULL, 0, false), text,
                          sizeof text - 1, "", 0, true, false, LLVMInlineAsmDialectATT, false);
}

static bool is_convergent(LLVMValueRef instruction) {
  if (!LLVMIsACallInst(instruction))
    return false;
  LLVMValueRef callee = ir_callee(instruction);
  return ir_has_attribute(instruction, "convergent") ||
         (callee && ir_has_attribute(callee, "convergent"));
}

static bool has_convergent_call(LLVMBasicBlockRef block) {
  for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
    if (is_convergent(at))
      return true;
  return false;
}

static void pin(LLVMBasicBlockRef header) {
  LLVMValueRef code = pin_code(LLVMGetBasicBlockParent(header));
  LLVMBuilderRef builder = ir_builder_before(LLVMGetBasicBlockTerminator(header));
  ir_add_attribute(LLVMBuildCall2(builder, LLVMGetInlineAsmFunctionType(code), code, NULL, 0, ""),
                   "convergent");
  LLVMDisposeBuilder(builder);
}

static void pin_if_convergent(const struct ir_loop *loop, void *context) {
  (void)context;
  IR_EACH (block, loop->blocks)
    if (has_convergent_call(LLVMValueAsBasicBlock(block))) {
      pin(loop->header);
      return;
    }
}

void lt_pin_loop_headers(LLVMValueRef function) { ir_each_loop(function, pin_if_convergent, NULL); }

void lt_unpin_loop_headers(LLVMValueRef function) {
  LLVMValueRef code = pin_code(function);
  for (LLVMUseRef use; (use = LLVMGetFirstUse(code));)
    LLVMInstructionEraseFromParent(LLVMGetUser(use));
}
