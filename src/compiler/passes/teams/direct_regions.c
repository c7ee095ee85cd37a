/* Turns each parallel region into a direct call.
 *
 * The compilers pack a region's variables into an array and pass that, with the outlined body, to
 * __kmpc_parallel_60. No analysis can see through that call. Each such call becomes a call of
 *
 *     body.region(condition, threads, is_strict, variables...) {
 *       if (__lighter_parallel_begin(&outer, condition, threads, is_strict))
 *         body(&thread, &zero, variables...);
 *       __lighter_parallel_end(&outer);
 *     }
 *
 * Every thread that may take part has to make this call, which kernel_modes.c arranges at the link.
 * Until then the function must not be inlined, or the optimiser would treat the team's variables as
 * private to one thread. */
#include <stdio.h>
#include <stdlib.h>

#include "compiler/passes/passes.h"
#include "compiler/passes/teams/runtime.h"
#include "device/passes.h"

/* Arguments of __kmpc_parallel_60. */
enum { CONDITION = 2, THREADS = 3, BODY = 5, VARIABLES = 7, IS_STRICT = 9 };

enum { CLAUSES = 3, THREAD_NUMBERS = 2 }; /* the leading parameters of a region and a body */

static void build_region(LLVMValueRef region, LLVMValueRef body) {
  LLVMContextRef context = LLVMGetModuleContext(LLVMGetGlobalParent(region));
  LLVMTypeRef i32 = LLVMInt32TypeInContext(context);
  LLVMBasicBlockRef entry = LLVMAppendBasicBlockInContext(context, region, "");
  LLVMBasicBlockRef run = LLVMAppendBasicBlockInContext(context, region, "");
  LLVMBasicBlockRef end = LLVMAppendBasicBlockInContext(context, region, "");
  LLVMValueRef outer = ir_add_local(region, LLVMArrayType2(i32, LT_SCOPE_WORDS), 4);
  unsigned count = LLVMCountParams(body);
  LLVMValueRef *arguments = (LLVMValueRef *)ir_allocate(count, sizeof(LLVMValueRef));
  for (unsigned i = 0; i < count; i++)
    arguments[i] = i < THREAD_NUMBERS ? ir_add_local(region, i32, 4)
                                      : LLVMGetParam(region, i - THREAD_NUMBERS + CLAUSES);

  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, entry);
  LLVMValueRef begin[] = {outer, LLVMGetParam(region, 0), LLVMGetParam(region, 1),
                          LLVMGetParam(region, 2)};
  LLVMValueRef thread = ir_build_call(builder, "__lighter_parallel_begin", i32, begin, 4);
  LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntSGE, thread, LLVMConstNull(i32), ""), run,
                  end);

  LLVMPositionBuilderAtEnd(builder, run);
  LLVMBuildStore(builder, thread, arguments[0]);
  LLVMBuildStore(builder, LLVMConstNull(i32), arguments[1]);
  for (unsigned i = 0; i < THREAD_NUMBERS; i++)
    arguments[i] =
        LLVMBuildPointerCast(builder, arguments[i], LLVMTypeOf(LLVMGetParam(body, i)), "");
  LLVMValueRef call =
      LLVMBuildCall2(builder, LLVMGlobalGetValueType(body), body, arguments, count, "");
  LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(body));
  LLVMBuildBr(builder, end);

  LLVMPositionBuilderAtEnd(builder, end);
  ir_build_call(builder, "__lighter_parallel_end", LLVMVoidTypeInContext(context), &outer, 1);
  LLVMBuildRetVoid(builder);
  LLVMDisposeBuilder(builder);
  free((void *)arguments);
  ir_add_debug_scope(region, body);
}

static LLVMValueRef add_region(LLVMValueRef body, const struct ir_list *arguments) {
  LLVMTypeRef *types = (LLVMTypeRef *)ir_allocate(arguments->count, sizeof(LLVMTypeRef));
  for (size_t i = 0; i < arguments->count; i++)
    types[i] = LLVMTypeOf(arguments->items[i]);
  LLVMTypeRef void_type = LLVMVoidTypeInContext(LLVMGetTypeContext(LLVMTypeOf(body)));
  char name[256];
  snprintf(name, sizeof name, "%.200s_region", ir_name(body));
  LLVMValueRef region = ir_add_function_like(
      body, name, LLVMFunctionType(void_type, types, (unsigned)arguments->count, false));
  free((void *)types);
  ir_add_attribute(region, REGION_ATTRIBUTE);
  ir_add_attribute(region, "noinline");
  build_region(region, body);
  return region;
}

static void replace(LLVMValueRef call) {
  LLVMValueRef body = LLVMIsAFunction(ir_strip_casts(LLVMGetOperand(call, BODY)));
  if (!body) {
    ir_refuse(call, "this parallel region was optimised without Lighter's passes: compile its file "
                    "again with `lighter cc`");
    return;
  }
  LLVMBuilderRef builder = ir_builder_before(call);
  LLVMValueRef array = LLVMGetOperand(call, VARIABLES);
  struct ir_list arguments = {0};
  ir_list_add(&arguments, LLVMGetOperand(call, CONDITION));
  ir_list_add(&arguments, LLVMGetOperand(call, THREADS));
  ir_list_add(&arguments, LLVMGetOperand(call, IS_STRICT));
  LLVMTypeRef i32 = LLVMTypeOf(arguments.items[0]);
  for (unsigned i = THREAD_NUMBERS; i < LLVMCountParams(body); i++) {
    LLVMValueRef index = LLVMConstInt(i32, i - THREAD_NUMBERS, false);
    LLVMValueRef slot = LLVMBuildInBoundsGEP2(builder, LLVMTypeOf(array), array, &index, 1, "");
    LLVMValueRef value = LLVMBuildLoad2(builder, LLVMTypeOf(array), slot, "");
    LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(body, i));
    ir_list_add(&arguments, LLVMBuildPointerCast(builder, value, type, ""));
  }
  LLVMValueRef region = add_region(body, &arguments);
  LLVMBuildCall2(builder, LLVMGlobalGetValueType(region), region, arguments.items,
                 (unsigned)arguments.count, "");
  LLVMDisposeBuilder(builder);
  ir_list_free(&arguments);
  LLVMInstructionEraseFromParent(call);
}

void lt_make_regions_direct(LLVMModuleRef module) {
  LLVMValueRef parallel = LLVMGetNamedFunction(module, "__kmpc_parallel_60");
  if (!parallel || !LLVMIsDeclaration(parallel)) /* bitcode with another runtime in it */
    return;
  struct ir_list calls = ir_calls_of(parallel);
  IR_EACH (call, calls)
    replace(call);
  ir_list_free(&calls);
}
