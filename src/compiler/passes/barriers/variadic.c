/* Gives a fixed list of parameters to the functions that have variable arguments and may wait.
 *
 * flatten.c must inline them, which LLVM cannot do with a function that calls va_start. On AMD the
 * caller packs the variable arguments into a buffer, and passes its address after the fixed ones. A
 * va_list is a pointer into that buffer. LLVM's back end makes this explicit, but too late. */
#include <llvm-c/DebugInfo.h>

#include "compiler/passes/barriers/barriers.h"
#include "compiler/passes/common/set.h"

enum { SLOT_ALIGNMENT = 4 };

static LLVMTypeRef with_buffer(LLVMTypeRef type) {
  unsigned count = LLVMCountParamTypes(type);
  LLVMTypeRef parameters[count + 1];
  LLVMGetParamTypes(type, parameters);
  parameters[count] = LLVMPointerTypeInContext(LLVMGetTypeContext(type), IR_GENERIC_SPACE);
  return LLVMFunctionType(LLVMGetReturnType(type), parameters, count + 1, false);
}

static void copy_attributes_at(LLVMValueRef to, LLVMValueRef from, LLVMAttributeIndex index) {
  bool is_function = LLVMIsAFunction(from);
  unsigned count =
      (is_function ? LLVMGetAttributeCountAtIndex : LLVMGetCallSiteAttributeCount)(from, index);
  LLVMAttributeRef attributes[count + 1];
  (is_function ? LLVMGetAttributesAtIndex : LLVMGetCallSiteAttributes)(from, index, attributes);
  for (unsigned i = 0; i < count; i++)
    (is_function ? LLVMAddAttributeAtIndex : LLVMAddCallSiteAttribute)(to, index, attributes[i]);
}

/* Both are functions, or both are calls. What they say about memory leaves out the buffer. */
static void copy_attributes(LLVMValueRef to, LLVMValueRef from, unsigned fixed_count) {
  copy_attributes_at(to, from, (LLVMAttributeIndex)LLVMAttributeFunctionIndex);
  for (LLVMAttributeIndex index = LLVMAttributeReturnIndex; index <= fixed_count; index++)
    copy_attributes_at(to, from, index);
  ir_remove_attribute(to, "memory");
}

static uint64_t slot_size(LLVMValueRef call, unsigned argument) {
  uint64_t size = LLVMABISizeOfType(ir_layout_of(call), LLVMTypeOf(LLVMGetOperand(call, argument)));
  return (size + SLOT_ALIGNMENT - 1) / SLOT_ALIGNMENT * SLOT_ALIGNMENT;
}

static LLVMValueRef build_buffer(LLVMBuilderRef builder, LLVMValueRef call, unsigned fixed_count) {
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(call));
  LLVMTypeRef byte = LLVMInt8TypeInContext(context);
  uint64_t size = 0, offset = 0;
  for (unsigned i = fixed_count; i < LLVMGetNumArgOperands(call); i++)
    size += slot_size(call, i);
  LLVMValueRef buffer =
      ir_add_local(ir_function_of(call), LLVMArrayType2(byte, size), SLOT_ALIGNMENT);
  for (unsigned i = fixed_count; i < LLVMGetNumArgOperands(call); i++) {
    LLVMValueRef index = LLVMConstInt(LLVMInt64TypeInContext(context), offset, false);
    LLVMValueRef slot = LLVMBuildGEP2(builder, byte, buffer, &index, 1, "");
    LLVMSetAlignment(LLVMBuildStore(builder, LLVMGetOperand(call, i), slot), SLOT_ALIGNMENT);
    offset += slot_size(call, i);
  }
  return buffer;
}

static void change_call(LLVMValueRef call) {
  LLVMTypeRef type = LLVMGetCalledFunctionType(call);
  unsigned count = LLVMCountParamTypes(type);
  LLVMBuilderRef builder = ir_builder_before(call);
  struct ir_list arguments = {0};
  for (unsigned i = 0; i < count; i++)
    ir_list_add(&arguments, LLVMGetOperand(call, i));
  ir_list_add(&arguments, build_buffer(builder, call, count));
  LLVMValueRef changed = LLVMBuildCall2(builder, with_buffer(type), LLVMGetCalledValue(call),
                                        arguments.items, count + 1, "");
  LLVMSetInstructionCallConv(changed, LLVMGetInstructionCallConv(call));
  copy_attributes(changed, call, count);
  LLVMReplaceAllUsesWith(call, changed);
  LLVMInstructionEraseFromParent(call);
  ir_list_free(&arguments);
  LLVMDisposeBuilder(builder);
}

static void replace_starts(LLVMValueRef function) {
  for (LLVMValueRef at = ir_first_instruction(function), next; at; at = next) {
    next = ir_next_instruction(at);
    if (!ir_callee(at) || !ir_name_starts(ir_callee(at), "llvm.va_start"))
      continue;
    LLVMBuilderRef builder = ir_builder_before(at);
    LLVMBuildStore(builder, LLVMGetLastParam(function), LLVMGetOperand(at, 0));
    LLVMDisposeBuilder(builder);
    LLVMInstructionEraseFromParent(at);
  }
}

static void change_function(LLVMValueRef function) {
  LLVMValueRef changed = LLVMAddFunction(LLVMGetGlobalParent(function), ir_name(function),
                                         with_buffer(LLVMGlobalGetValueType(function)));
  LLVMSetLinkage(changed, LLVMInternalLinkage);
  LLVMSetFunctionCallConv(changed, LLVMGetFunctionCallConv(function));
  LLVMSetSubprogram(changed, LLVMGetSubprogram(function));
  copy_attributes(changed, function, LLVMCountParams(function));
  for (LLVMBasicBlockRef block; (block = LLVMGetFirstBasicBlock(function));) {
    LLVMRemoveBasicBlockFromParent(block);
    LLVMAppendExistingBasicBlock(changed, block);
  }
  for (unsigned i = 0; i < LLVMCountParams(function); i++)
    LLVMReplaceAllUsesWith(LLVMGetParam(function, i), LLVMGetParam(changed, i));
  replace_starts(changed);
  LLVMReplaceAllUsesWith(function, changed);
  LLVMDeleteFunction(function);
}

/* A pointer to a function that waits may also point to any other function of that type. So those
 * change too, and so does each indirect call of that type. */
bool barrier_fix_parameters(const struct wait_graph *graph, LLVMModuleRef module) {
  struct ir_set functions = {0};
  struct ir_map is_changed_type = {0};
  IR_EACH_FUNCTION (function, module)
    if (LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)) && !wait_is_in_runtime(function) &&
        wait_graph_traits(graph, function)) {
      ir_set_add(&functions, function);
      ir_map_set(&is_changed_type, LLVMGlobalGetValueType(function), true);
    }
  if (!functions.members.count)
    return false;
  IR_EACH (function, graph->pointed_to)
    if (!LLVMIsDeclaration(function) &&
        ir_map_get(&is_changed_type, LLVMGlobalGetValueType(function)))
      ir_set_add(&functions, function);

  struct ir_list calls = {0};
  IR_EACH_FUNCTION (function, module)
    IR_EACH_INSTRUCTION (at, function)
      if (LLVMIsACallInst(at) && ir_map_get(&is_changed_type, LLVMGetCalledFunctionType(at)) &&
          (!call_target(at) || ir_set_has(&functions, call_target(at))))
        ir_list_add(&calls, at);
  IR_EACH (call, calls)
    change_call(call);
  IR_EACH (function, functions.members)
    change_function(function);
  ir_list_free(&calls);
  ir_map_free(&is_changed_type);
  ir_set_free(&functions);
  return true;
}
