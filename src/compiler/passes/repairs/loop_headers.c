/* Keeps a loop that holds a barrier to one way in.
 *
 * Where a loop begins with a test whose answer the code before it knows, as two `masked` constructs
 * do, LLVM 22's SimplifyCFG lets the threads that fail it jump past the header. With two ways in,
 * the lanes of a warp no longer take the iterations together, and so pass barriers at different
 * times.
 *
 * SimplifyCFG does not bypass a block with a convergent call. So each such header gets one, a pin,
 * for just as long as that pass runs: a pin that stayed would hinder the other passes. */
#include "compiler/passes/repairs/loop_headers.h"

#include <stdlib.h>

#include "compiler/passes/ir.h"
#include "compiler/passes/map.h"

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

/* The loop's blocks are those that lead to its latch without passing its header. */
static bool is_convergent_loop(LLVMBasicBlockRef header, LLVMBasicBlockRef latch) {
  struct ir_list blocks = {0};
  struct ir_map is_listed = {0};
  bool found = false;
  ir_list_add(&blocks, LLVMBasicBlockAsValue(latch));
  ir_map_set(&is_listed, latch, true);
  IR_EACH (item, blocks) {
    found = has_convergent_call(LLVMValueAsBasicBlock(item));
    if (found)
      break;
    if (LLVMValueAsBasicBlock(item) == header)
      continue;
    IR_EACH_USE (use, item) {
      LLVMValueRef branch = LLVMIsAInstruction(LLVMGetUser(use));
      LLVMBasicBlockRef before = branch ? LLVMGetInstructionParent(branch) : NULL;
      if (before && !ir_map_get(&is_listed, before)) {
        ir_map_set(&is_listed, before, true);
        ir_list_add(&blocks, LLVMBasicBlockAsValue(before));
      }
    }
  }
  ir_map_free(&is_listed);
  ir_list_free(&blocks);
  return found;
}

static void pin(LLVMBasicBlockRef header) {
  LLVMValueRef code = pin_code(LLVMGetBasicBlockParent(header));
  LLVMBuilderRef builder = ir_builder_before(LLVMGetBasicBlockTerminator(header));
  ir_add_attribute(LLVMBuildCall2(builder, LLVMGetInlineAsmFunctionType(code), code, NULL, 0, ""),
                   "convergent");
  LLVMDisposeBuilder(builder);
}

/* A depth-first search. An edge to a block that is still on the path closes a loop. */
void lt_pin_loop_headers(LLVMValueRef function) {
  enum { UNSEEN, ON_PATH, DONE };
  struct step {
    LLVMBasicBlockRef block;
    unsigned successors_taken;
  } *path = ir_allocate(LLVMCountBasicBlocks(function), sizeof *path);
  struct ir_map states = {0};
  path[0].block = LLVMGetEntryBasicBlock(function);
  for (size_t length = 1; length;) {
    struct step *last = &path[length - 1];
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(last->block);
    if (last->successors_taken == LLVMGetNumSuccessors(branch)) {
      ir_map_set(&states, last->block, DONE);
      length--;
      continue;
    }
    LLVMBasicBlockRef next = LLVMGetSuccessor(branch, last->successors_taken++);
    size_t state = ir_map_get(&states, next);
    if (state == UNSEEN) {
      ir_map_set(&states, next, ON_PATH);
      path[length++] = (struct step){next, 0};
    } else if (state == ON_PATH && is_convergent_loop(next, last->block)) {
      pin(next);
    }
  }
  ir_map_free(&states);
  free(path);
}

void lt_unpin_loop_headers(LLVMValueRef function) {
  LLVMValueRef code = pin_code(function);
  for (LLVMUseRef use; (use = LLVMGetFirstUse(code));)
    LLVMInstructionEraseFromParent(LLVMGetUser(use));
}
