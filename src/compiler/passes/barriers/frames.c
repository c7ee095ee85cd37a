/* Implements frames.h. */
#include "compiler/passes/barriers/frames.h"

#include <stdio.h>

LLVMTypeRef frame_pointer_type(LLVMValueRef value) {
  return LLVMPointerTypeInContext(LLVMGetTypeContext(LLVMTypeOf(value)), IR_PRIVATE_SPACE);
}

static bool returns_value(LLVMValueRef function) {
  return LLVMGetTypeKind(LLVMGetReturnType(LLVMGlobalGetValueType(function))) != LLVMVoidTypeKind;
}

LLVMTypeRef frame_header_type(LLVMValueRef function) {
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
  unsigned count = FRAME_FIRST_ARGUMENT + LLVMCountParams(function);
  LLVMTypeRef types[count];
  types[FRAME_OF_CALLER] = frame_pointer_type(function);
  types[FRAME_CALL_SITE] = LLVMInt32TypeInContext(context);
  types[FRAME_RESULT] = returns_value(function)
                            ? LLVMGetReturnType(LLVMGlobalGetValueType(function))
                            : LLVMStructTypeInContext(context, NULL, 0, false);
  LLVMGetParamTypes(LLVMGlobalGetValueType(function), types + FRAME_FIRST_ARGUMENT);
  return LLVMStructTypeInContext(context, types, count, false);
}

LLVMValueRef frame_load_pointer(LLVMBuilderRef builder, LLVMValueRef variable) {
  return LLVMBuildLoad2(builder, frame_pointer_type(variable), variable, "");
}

LLVMValueRef frame_load_member(LLVMBuilderRef builder, LLVMTypeRef header, LLVMValueRef frame,
                               unsigned member) {
  return LLVMBuildLoad2(builder, LLVMStructGetTypeAtIndex(header, member),
                        LLVMBuildStructGEP2(builder, header, frame, member, ""), "");
}

void frame_store_member(LLVMBuilderRef builder, LLVMTypeRef header, LLVMValueRef frame,
                        unsigned member, LLVMValueRef value) {
  LLVMBuildStore(builder, value, LLVMBuildStructGEP2(builder, header, frame, member, ""));
}

LLVMValueRef frame_add_subroutine(LLVMValueRef function) {
  char name[256];
  snprintf(name, sizeof name, "%.200s_subroutine", ir_name(function));
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
  LLVMTypeRef parameter = frame_pointer_type(function), header = frame_header_type(function);
  LLVMValueRef subroutine = ir_add_function_like(
      function, name, LLVMFunctionType(LLVMVoidTypeInContext(context), &parameter, 1, false));
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, subroutine, ""));
  LLVMValueRef frame = frame_load_pointer(builder, LLVMGetParam(subroutine, 0));
  struct ir_list arguments = {0};
  for (unsigned i = 0; i < LLVMCountParams(function); i++)
    ir_list_add(&arguments, frame_load_member(builder, header, frame, FRAME_FIRST_ARGUMENT + i));
  LLVMValueRef call = LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function,
                                     arguments.items, (unsigned)arguments.count, "");
  LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
  if (returns_value(function))
    frame_store_member(builder, header, frame_load_pointer(builder, LLVMGetParam(subroutine, 0)),
                       FRAME_RESULT, call);
  LLVMBuildRetVoid(builder);
  LLVMDisposeBuilder(builder);
  ir_list_free(&arguments);
  ir_add_debug_scope(subroutine, function);
  return subroutine;
}
