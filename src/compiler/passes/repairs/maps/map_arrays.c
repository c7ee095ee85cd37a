/* Recovers each construct's maps from the stores that fill its arrays.
 *
 * clang allocates three arrays in a row, for base pointers, begin pointers and mappers, and fills
 * them in order. The constant arrays of map types and names appear next: in the runtime call or,
 * with `nowait` or `depend`, in the task that makes that call. */
#include "compiler/passes/repairs/maps/map_arrays.h"

#include <stdlib.h>

#include "compiler/passes/common/ir.h"

enum { TASK_ENTRY_ARGUMENT = 5, CALLS_TO_TASK_BODY = 2 };

/* The construct whose arrays are being filled. */
struct reader {
  LLVMValueRef bases, begins, mappers;
  struct ir_construct construct;
};

static LLVMValueRef next_array(LLVMValueRef array) {
  LLVMValueRef next = array ? LLVMIsAAllocaInst(LLVMGetNextInstruction(array)) : NULL;
  return next && LLVMGetAllocatedType(next) == LLVMGetAllocatedType(array) ? next : NULL;
}

static void read_store(struct reader *reader, LLVMValueRef store) {
  LLVMValueRef slot = LLVMIsAGetElementPtrInst(LLVMGetOperand(store, 1));
  if (!slot || LLVMGetNumOperands(slot) != 3 || !LLVMIsAConstantInt(LLVMGetOperand(slot, 2)))
    return;
  LLVMValueRef array = LLVMIsAAllocaInst(LLVMGetOperand(slot, 0));
  if (!array || LLVMGetTypeKind(LLVMGetAllocatedType(array)) != LLVMArrayTypeKind)
    return;
  uint64_t index = LLVMConstIntGetZExtValue(LLVMGetOperand(slot, 2));
  if (!index && array != reader->begins && array != reader->mappers &&
      next_array(next_array(array))) {
    unsigned count = (unsigned)LLVMGetArrayLength2(LLVMGetAllocatedType(array));
    free(reader->construct.items);
    *reader =
        (struct reader){array,
                        next_array(array),
                        next_array(next_array(array)),
                        {.items = ir_allocate(count, sizeof(struct ir_map_item)), .count = count}};
  }
  if (index >= reader->construct.count)
    return;
  struct ir_map_item *item = &reader->construct.items[index];
  if (array == reader->bases)
    item->base_store = store;
  else if (array == reader->begins)
    *(item->begin_store ? &item->dimensions_store : &item->begin_store) = store;
}

static LLVMValueRef operand_named(LLVMValueRef instruction, const char *prefix) {
  for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
    LLVMValueRef operand = LLVMIsAGlobalVariable(LLVMGetOperand(instruction, (unsigned)i));
    if (operand && ir_name_starts(operand, prefix))
      return operand;
  }
  return NULL;
}

static LLVMValueRef types_in(LLVMValueRef instruction) {
  return operand_named(instruction, ".offload_maptypes");
}

static LLVMValueRef find_user_of_types(LLVMValueRef function, unsigned depth) {
  IR_EACH_INSTRUCTION (instruction, function) {
    LLVMValueRef callee = depth ? ir_callee(instruction) : NULL;
    LLVMValueRef user = types_in(instruction) ? instruction
                        : callee              ? find_user_of_types(callee, depth - 1)
                                              : NULL;
    if (user)
      return user;
  }
  return NULL;
}

static void finish(struct ir_construct *construct, LLVMValueRef user,
                   void (*visit)(struct ir_construct *, void *), void *state) {
  LLVMValueRef types = types_in(user), names = operand_named(user, ".offload_mapnames");
  if (LLVMGetArrayLength2(LLVMGlobalGetValueType(types)) != construct->count)
    return;
  construct->is_update =
      ir_callee(user) && ir_name_starts(ir_callee(user), "__tgt_target_data_update");
  construct->ident = construct->is_update ? LLVMGetOperand(user, 0) : NULL;
  for (unsigned i = 0; i < construct->count; i++) {
    struct ir_map_item *item = &construct->items[i];
    item->type = LLVMConstIntGetZExtValue(LLVMGetAggregateElement(LLVMGetInitializer(types), i));
    item->name = names ? ir_string(LLVMGetAggregateElement(LLVMGetInitializer(names), i)) : NULL;
  }
  visit(construct, state);
  LLVMTypeRef i64 = LLVMGetElementType(LLVMGlobalGetValueType(types));
  struct ir_list values = {0};
  for (unsigned i = 0; i < construct->count; i++)
    ir_list_add(&values, LLVMConstInt(i64, construct->items[i].type, false));
  LLVMSetInitializer(types, LLVMConstArray2(i64, values.items, values.count));
  ir_list_free(&values);
}

void ir_each_construct(LLVMModuleRef host, void (*visit)(struct ir_construct *, void *),
                       void *state) {
  struct reader reader = {0};
  IR_EACH_FUNCTION (function, host)
    IR_EACH_INSTRUCTION (instruction, function) {
      if (LLVMIsAStoreInst(instruction))
        read_store(&reader, instruction);
      if (!reader.bases || ir_function_of(reader.bases) != function)
        continue;
      LLVMValueRef user = types_in(instruction) ? instruction : NULL;
      if (ir_is_call_of(instruction, "__kmpc_omp_target_task_alloc") ||
          ir_is_call_of(instruction, "__kmpc_omp_task_alloc"))
        user = find_user_of_types(LLVMGetOperand(instruction, TASK_ENTRY_ARGUMENT),
                                  CALLS_TO_TASK_BODY);
      if (user) {
        finish(&reader.construct, user, visit, state);
        free(reader.construct.items);
        reader = (struct reader){0};
      }
    }
  free(reader.construct.items);
}
