/* Gives the body of each of flang's tasks the type that the runtime calls it with, on NVIDIA.
 *
 * flang's returns nothing, and has no second parameter if the task has no variables. NVIDIA's
 * linker gives a kernel the registers and stack for those functions that have the type of one of
 * its indirect calls. It would leave this one out, and the task would overrun both. So the task
 * gets a wrapper of the right type. */
#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

enum { BODY = 5 }; /* an argument of __kmpc_omp_task_alloc */

static LLVMValueRef add_wrapper(LLVMValueRef body, LLVMTypeRef type) {
  LLVMContextRef context = LLVMGetTypeContext(type);
  LLVMValueRef wrapper = ir_add_function_like(body, "lighter.task", type);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, wrapper, ""));
  LLVMValueRef arguments[] = {LLVMGetParam(wrapper, 0), LLVMGetParam(wrapper, 1)};
  LLVMValueRef call = LLVMBuildCall2(builder, LLVMGlobalGetValueType(body), body, arguments,
                                     LLVMCountParams(body), "");
  LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(body));
  LLVMBuildRet(builder, LLVMConstNull(LLVMGetReturnType(type)));
  LLVMDisposeBuilder(builder);
  ir_add_debug_scope(wrapper, body);
  return wrapper;
}

static void repair_task(LLVMValueRef allocation) {
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(allocation));
  LLVMTypeRef integer = LLVMInt32TypeInContext(context);
  LLVMTypeRef parameters[] = {integer, LLVMPointerTypeInContext(context, IR_GENERIC_SPACE)};
  LLVMTypeRef type = LLVMFunctionType(integer, parameters, 2, false);
  LLVMValueRef body = LLVMIsAFunction(LLVMGetOperand(allocation, BODY));
  if (body && LLVMGlobalGetValueType(body) != type && LLVMCountParams(body) <= 2)
    LLVMSetOperand(allocation, BODY, add_wrapper(body, type));
}

void lt_repair_task_bodies(LLVMModuleRef module) {
  ir_each_call_with_prefix(module, "__kmpc_omp_task_alloc", repair_task);
}
