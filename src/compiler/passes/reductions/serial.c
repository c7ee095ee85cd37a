/* Serialises the reductions of objects that cannot be moved byte by byte, because they may point
 * into themselves or own memory. No such object leaves its thread. Instead, each thread or team in
 * turn runs the compiler's code that combines a copy into the original. That is slow, but always
 * right. */
#include <string.h>

#include "compiler/passes/reductions/reduction.h"

static bool holds_pointer(LLVMTypeRef type) {
  switch (LLVMGetTypeKind(type)) {
  case LLVMPointerTypeKind:
    return true;
  case LLVMArrayTypeKind:
    return holds_pointer(LLVMGetElementType(type));
  case LLVMStructTypeKind:
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
      if (holds_pointer(LLVMStructGetTypeAtIndex(type, i)))
        return true;
    return false;
  default:
    return false;
  }
}

/* Whether the type is a struct that holds a pointer. Fortran's types, whose names start with _Q, do
 * not count, since flang itself passes them by value. */
static bool may_be_immovable(LLVMTypeRef type) {
  while (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
    type = LLVMGetElementType(type);
  const char *name = LLVMGetTypeKind(type) == LLVMStructTypeKind ? LLVMGetStructName(type) : NULL;
  return name && strncmp(name, "_Q", 2) != 0 && holds_pointer(type);
}

static bool calls_destructor(LLVMValueRef function) {
  IR_EACH_INSTRUCTION (instruction, function) {
    LLVMValueRef called = LLVMIsACallInst(instruction) ? LLVMGetCalledValue(instruction) : NULL;
    if (called && ir_name_starts(called, "_Z") &&
        (strstr(ir_name(called), "D1E") || strstr(ir_name(called), "D2E") ||
         strstr(ir_name(called), "D1B") || strstr(ir_name(called), "D2B")))
      return true;
  }
  return false;
}

/* for (turn = 0;; turn++) { if (is_turn(turn)) COMBINE; if (!end_turn(turn)) break; } */
static void serialise_threads(const struct reduction *reduction) {
  LLVMTypeRef integer = LLVMTypeOf(reduction->call);
  LLVMValueRef zero = LLVMConstNull(integer);
  LLVMBasicBlockRef before, after, loop = ir_split_block(reduction->call, &before);
  LLVMValueRef rest = LLVMGetFirstInstruction(LLVMGetSuccessor(reduction->result_test, 1));
  LLVMBasicBlockRef done = ir_split_block(rest, &after);

  LLVMBuilderRef builder = ir_builder_before(reduction->call);
  LLVMPositionBuilderBeforeInstrAndDbgRecords(builder, reduction->call);
  LLVMValueRef turn = LLVMBuildPhi(builder, integer, "turn");
  LLVMReplaceAllUsesWith(reduction->call,
                         ir_build_call(builder, "__lighter_is_thread_turn", integer, &turn, 1));
  LLVMPositionBuilderAtEnd(builder, before);
  LLVMBuildBr(builder, loop);
  LLVMPositionBuilderAtEnd(builder, after);
  LLVMValueRef next = ir_build_call(builder, "__lighter_end_thread_turn", integer, &turn, 1);
  LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntNE, next, zero, ""), loop, done);
  LLVMAddIncoming(turn, (LLVMValueRef[]){zero, next}, (LLVMBasicBlockRef[]){before, after}, 2);
  LLVMDisposeBuilder(builder);
}

/* Inserts a runtime call that all of the team's threads make together, as they would make the
 * reduction's. */
static void call_with_team(LLVMValueRef before, const char *name) {
  LLVMTypeRef void_type = LLVMVoidTypeInContext(LLVMGetTypeContext(LLVMTypeOf(before)));
  LLVMValueRef function =
      reduction_add_wrapper(before, LLVMFunctionType(void_type, NULL, 0, false), true);
  LLVMBuilderRef builder = ir_builder_before(ir_first_instruction(function));
  ir_build_call(builder, name, void_type, NULL, 0);
  LLVMDisposeBuilder(builder);
  builder = ir_builder_before(before);
  LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function, NULL, 0, "");
  LLVMDisposeBuilder(builder);
}

static void serialise_teams(const struct reduction *reduction) {
  call_with_team(reduction->call, "__lighter_begin_team_turn");
  call_with_team(LLVMGetFirstInstruction(LLVMGetSuccessor(reduction->result_test, 1)),
                 "__lighter_end_team_turn");
  LLVMReplaceAllUsesWith(reduction->call, LLVMConstInt(LLVMTypeOf(reduction->call), 1, false));
}

/* A variable that teams reduce has already been mapped byte by byte. So a record can stand for a
 * team's copy, unless a destructor frees what the copy points to. */
bool reduction_serialise(const struct reduction *reduction) {
  bool is_immovable = false;
  for (unsigned i = 0; i < reduction->count; i++)
    is_immovable |= may_be_immovable(reduction->items[i].type);
  if (!is_immovable || (reduction->is_teams && !calls_destructor(ir_function_of(reduction->call))))
    return false;
  (reduction->is_teams ? serialise_teams : serialise_threads)(reduction);
  return true;
}
