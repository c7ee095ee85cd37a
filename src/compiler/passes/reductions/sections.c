/* Repairs reductions of C's array sections whose length is known only at run time.
 *
 * clang 22 writes a combiner that finds the section's end with a value of the calling function,
 * which is not valid IR. So the list's entry becomes a descriptor, {data, bytes}, from which the
 * combiner reads both. The private copy moves from the stack, whose size is fixed at the launch and
 * not checked, to the heap. */
#include "compiler/passes/reductions/reduction.h"

static bool is_in(LLVMValueRef value, LLVMValueRef function) {
  if (LLVMIsAArgument(value))
    return LLVMGetParamParent(value) == function;
  return LLVMIsAInstruction(value) && ir_function_of(value) == function;
}

static bool is_product_in(LLVMValueRef value, LLVMValueRef function) {
  return LLVMIsAInstruction(value) && is_in(value, function) &&
         LLVMGetInstructionOpcode(value) == LLVMMul;
}

/* A length is a product of constants and of the caller's values. */
static bool needs_caller(LLVMValueRef length, LLVMValueRef combiner) {
  if (is_product_in(length, combiner))
    return needs_caller(LLVMGetOperand(length, 0), combiner) ||
           needs_caller(LLVMGetOperand(length, 1), combiner);
  return !LLVMIsAConstant(length) && !is_in(length, combiner);
}

static LLVMValueRef move_length(LLVMBuilderRef caller, LLVMValueRef length, LLVMValueRef combiner) {
  if (!is_product_in(length, combiner))
    return length;
  LLVMValueRef left = LLVMGetOperand(length, 0), right = LLVMGetOperand(length, 1);
  if (!LLVMGetFirstUse(length))
    LLVMInstructionEraseFromParent(length);
  left = move_length(caller, left, combiner);
  return LLVMBuildMul(caller, left, move_length(caller, right, combiner), "");
}

/* Returns the index of the list entry that the instruction loads, or -1. The combiner begins with
 * all these loads. */
static int loaded_index(LLVMValueRef load) {
  LLVMValueRef list;
  return LLVMIsALoadInst(load) ? reduction_list_index(LLVMGetOperand(load, 0), &list) : -1;
}

/* `end` is the getelementptr that adds the length to an entry's data pointer. */
static void read_length_from_descriptor(struct reduction *reduction, LLVMValueRef end) {
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(end));
  LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(reduction->combiner));
  LLVMTypeRef i64 = LLVMInt64TypeInContext(context);
  LLVMValueRef entry = LLVMGetOperand(end, 0), length = LLVMGetOperand(end, 1);
  struct reduction_item *item = &reduction->items[loaded_index(entry)];
  item->type = LLVMGetGEPSourceElementType(end);
  item->has_run_time_length = true;
  item->descriptor =
      LLVMStructTypeInContext(context, (LLVMTypeRef[]){LLVMTypeOf(end), i64}, 2, false);
  LLVMValueRef element_size = LLVMConstInt(i64, LLVMABISizeOfType(layout, item->type), false);

  LLVMBuilderRef builder = ir_builder_before(end);
  LLVMValueRef descriptor = LLVMBuildLoad2(builder, LLVMTypeOf(end), LLVMGetOperand(entry, 0), "");
  LLVMValueRef bytes = LLVMBuildLoad2(
      builder, i64, LLVMBuildStructGEP2(builder, item->descriptor, descriptor, 1, ""), "");
  LLVMSetOperand(end, 1, LLVMBuildUDiv(builder, bytes, element_size, ""));
  LLVMDisposeBuilder(builder);

  builder = ir_builder_before(reduction->call);
  item->bytes =
      LLVMBuildMul(builder, move_length(builder, length, reduction->combiner), element_size, "");
  LLVMDisposeBuilder(builder);
}

static void read_data_from_descriptor(LLVMValueRef entry) {
  LLVMBuilderRef builder = ir_builder_before(entry);
  LLVMSetOperand(entry, 0,
                 LLVMBuildLoad2(builder, LLVMTypeOf(entry), LLVMGetOperand(entry, 0), ""));
  LLVMDisposeBuilder(builder);
}

static bool calls(LLVMValueRef instruction, const char *intrinsic) {
  return ir_callee(instruction) && ir_name_starts(ir_callee(instruction), intrinsic);
}

static LLVMValueRef end_of_scope(LLVMValueRef at) {
  while (at && !calls(at, "llvm.stackrestore"))
    at = ir_next_instruction(at);
  return at;
}

static void move_to_heap(const struct reduction *reduction, struct reduction_item *item) {
  LLVMValueRef local = LLVMIsAAllocaInst(ir_strip_casts(item->copy));
  LLVMValueRef end = end_of_scope(reduction->call);
  if (!local || !end)
    return;
  LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(reduction->combiner));
  LLVMValueRef length = LLVMGetOperand(local, 0);
  uint64_t element_size = LLVMABISizeOfType(layout, LLVMGetAllocatedType(local));
  LLVMBuilderRef builder = ir_builder_before(local);
  LLVMValueRef bytes =
      LLVMBuildMul(builder, length, LLVMConstInt(LLVMTypeOf(length), element_size, false), "");
  LLVMValueRef block =
      ir_build_call(builder, "__kmpc_alloc_shared", LLVMTypeOf(item->copy), &bytes, 1);
  LLVMDisposeBuilder(builder);
  builder = ir_builder_before(end);
  ir_build_call(builder, "__kmpc_free_shared",
                LLVMVoidTypeInContext(LLVMGetTypeContext(LLVMTypeOf(block))),
                (LLVMValueRef[]){block, bytes}, 2);
  LLVMDisposeBuilder(builder);

  LLVMValueRef cast = item->copy == local ? NULL : item->copy;
  LLVMReplaceAllUsesWith(item->copy, block);
  item->copy = block;
  if (cast)
    LLVMInstructionEraseFromParent(cast);
  LLVMReplaceAllUsesWith(local, LLVMGetPoison(LLVMTypeOf(local))); /* in debug information */
  LLVMInstructionEraseFromParent(local);
}

/* Removes stacksave and stackrestore if no dynamic alloca is left. They alone would make NVIDIA's
 * back end ask for a stack of unknown size. */
static void erase_needless_scopes(LLVMValueRef function) {
  struct ir_list saves = {0}, restores = {0};
  bool is_needed = false;
  IR_EACH_INSTRUCTION (at, function) {
    is_needed |= LLVMIsAAllocaInst(at) && !LLVMIsAConstant(LLVMGetOperand(at, 0));
    if (calls(at, "llvm.stacksave"))
      ir_list_add(&saves, at);
    else if (calls(at, "llvm.stackrestore"))
      ir_list_add(&restores, at);
  }
  if (!is_needed) {
    IR_EACH (restore, restores)
      LLVMInstructionEraseFromParent(restore);
    IR_EACH (save, saves) {
      LLVMReplaceAllUsesWith(save, LLVMConstNull(LLVMTypeOf(save)));
      LLVMInstructionEraseFromParent(save);
    }
  }
  ir_list_free(&saves);
  ir_list_free(&restores);
}

void reduction_repair_sections(struct reduction *reduction) {
  struct ir_list entries = {0}, ends = {0};
  IR_EACH_INSTRUCTION (at, reduction->combiner) {
    if (loaded_index(at) >= 0 && entries.count < 2 * (size_t)reduction->count)
      ir_list_add(&entries, at);
    else if (LLVMIsAGetElementPtrInst(at) && LLVMGetNumOperands(at) == 2 &&
             loaded_index(LLVMGetOperand(at, 0)) >= 0 &&
             needs_caller(LLVMGetOperand(at, 1), reduction->combiner))
      ir_list_add(&ends, at);
  }
  IR_EACH (end, ends)
    read_length_from_descriptor(reduction, end);
  IR_EACH (entry, entries)
    if (ends.count && reduction->items[loaded_index(entry)].bytes)
      read_data_from_descriptor(entry);
  for (unsigned i = reduction->count; i--;) /* they are freed in the reverse order */
    if (reduction->items[i].bytes)
      move_to_heap(reduction, &reduction->items[i]);
  if (ends.count)
    erase_needless_scopes(ir_function_of(reduction->call));
  ir_list_free(&entries);
  ir_list_free(&ends);
}
