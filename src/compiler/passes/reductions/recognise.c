/* Reads a reduction's items and combiner from the code that the compiler wrote for it.
 *
 * Only the shuffle function has the items' types. It keeps a local for each item of the other lane,
 * puts their addresses in a list, and passes that list to the combiner. */
#include "compiler/passes/reductions/reduction.h"

enum { PARALLEL_LIST_ARGUMENT = 2, TEAMS_LIST_ARGUMENT = 4, DESCRIPTOR_DIMENSIONS = 7 };

int reduction_list_index(LLVMValueRef address, LLVMValueRef *list) {
  if (!LLVMIsAGetElementPtrInst(address) || LLVMGetNumOperands(address) != 3 ||
      LLVMGetTypeKind(LLVMGetGEPSourceElementType(address)) != LLVMArrayTypeKind ||
      !LLVMIsAConstantInt(LLVMGetOperand(address, 2)))
    return -1;
  *list = ir_strip_casts(LLVMGetOperand(address, 0));
  return (int)LLVMConstIntGetZExtValue(LLVMGetOperand(address, 2));
}

/* Returns the index of the entry of `list` that the instruction stores, or -1. */
static int stored_index(LLVMValueRef instruction, LLVMValueRef list) {
  LLVMValueRef found = NULL;
  int index = LLVMIsAStoreInst(instruction)
                  ? reduction_list_index(LLVMGetOperand(instruction, 1), &found)
                  : -1;
  return found == list ? index : -1;
}

static LLVMValueRef find_combiner_call(LLVMValueRef shuffle) {
  IR_EACH_INSTRUCTION (instruction, shuffle) {
    LLVMValueRef callee = ir_callee(instruction);
    if (callee && !LLVMIsDeclaration(callee) && LLVMCountParams(callee) == 2 &&
        LLVMGetLinkage(callee) == LLVMInternalLinkage)
      return instruction;
  }
  return NULL;
}

/* An array of constant shape has a nest of array types, one for each dimension. */
static bool lacks_shape(LLVMTypeRef descriptor, LLVMTypeRef data) {
  if (LLVMCountStructElementTypes(descriptor) <= DESCRIPTOR_DIMENSIONS)
    return false;
  LLVMTypeRef dimensions = LLVMStructGetTypeAtIndex(descriptor, DESCRIPTOR_DIMENSIONS);
  return LLVMGetTypeKind(dimensions) == LLVMArrayTypeKind &&
         LLVMGetTypeKind(data) != LLVMArrayTypeKind;
}

/* flang points a descriptor to its data before it puts the descriptor in the list. */
static void read_types(LLVMValueRef shuffle, LLVMValueRef list, struct reduction *reduction) {
  LLVMValueRef descriptor = NULL, data = NULL;
  IR_EACH_INSTRUCTION (store, shuffle) {
    LLVMValueRef local = LLVMIsAStoreInst(store)
                             ? LLVMIsAAllocaInst(ir_strip_casts(LLVMGetOperand(store, 0)))
                             : NULL;
    if (!local)
      continue;
    int index = stored_index(store, list);
    if (index < 0) {
      descriptor = ir_underlying_object(LLVMGetOperand(store, 1));
      data = local;
      continue;
    }
    struct reduction_item *item = &reduction->items[index];
    item->type = LLVMGetAllocatedType(local == descriptor ? data : local);
    if (local == descriptor) {
      item->descriptor = LLVMGetAllocatedType(local);
      item->has_run_time_length = lacks_shape(item->descriptor, item->type);
    }
  }
}

static void read_copies(struct reduction *reduction) {
  LLVMValueRef list = ir_strip_casts(reduction->list);
  for (LLVMValueRef at = reduction->call; (at = LLVMGetPreviousInstruction(at));) {
    int index = stored_index(at, list);
    if (index >= 0 && !reduction->items[index].copy)
      reduction->items[index].copy = LLVMGetOperand(at, 0);
  }
}

bool reduction_recognise(LLVMValueRef call, bool is_teams, struct reduction *out) {
  unsigned at = is_teams ? TEAMS_LIST_ARGUMENT : PARALLEL_LIST_ARGUMENT;
  *out = (struct reduction){.call = call, .is_teams = is_teams, .list = LLVMGetOperand(call, at)};
  LLVMValueRef shuffle = LLVMIsAFunction(LLVMGetOperand(call, at + 1));
  LLVMValueRef combine = shuffle ? find_combiner_call(shuffle) : NULL;
  LLVMValueRef others =
      combine ? LLVMIsAAllocaInst(ir_strip_casts(LLVMGetOperand(combine, 1))) : NULL;
  out->result_test = LLVMIsABranchInst(ir_only_user(ir_only_user(call)));
  if (!others || !out->result_test)
    return false;
  out->combiner = ir_callee(combine);
  out->count = (unsigned)LLVMGetArrayLength2(LLVMGetAllocatedType(others));
  out->items = (struct reduction_item *)ir_allocate(out->count, sizeof *out->items);
  read_types(shuffle, others, out);
  read_copies(out);
  for (unsigned i = 0; i < out->count; i++)
    if (!out->items[i].type || !out->items[i].copy)
      return false;
  return true;
}
