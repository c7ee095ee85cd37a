/* Implements the hand-over of regions to workers. The main thread stores a region's arguments in
 * shared memory, and the workers load them and call the region. They select it with a switch, so
 * the kernel makes no indirect call, and its stack has a known size. */
#include "compiler/passes/teams/workers.h"

#include <stdlib.h>

#include "compiler/passes/teams/team_memory.h"

enum { ALIGNMENT = 16 };

static LLVMTypeRef arguments_type(LLVMValueRef region) {
  unsigned count = LLVMCountParams(region);
  LLVMTypeRef *types = (LLVMTypeRef *)ir_allocate(count, sizeof(LLVMTypeRef));
  LLVMGetParamTypes(LLVMGlobalGetValueType(region), types);
  LLVMTypeRef type =
      LLVMStructTypeInContext(LLVMGetTypeContext(LLVMTypeOf(region)), types, count, false);
  free((void *)types);
  return type;
}

static LLVMValueRef number_of(const struct workers *workers, LLVMValueRef region) {
  return LLVMConstInt(LLVMInt32TypeInContext(LLVMGetTypeContext(LLVMTypeOf(region))),
                      ir_map_get(&workers->numbers, region), false);
}

void workers_prepare(struct workers *workers, struct ir_list team_code) {
  LLVMTypeRef largest = NULL;
  IR_EACH (region, team_code) {
    if (!is_region(region))
      continue;
    ir_map_set(&workers->numbers, region, workers->numbers.count + 1);
    LLVMTargetDataRef layout = ir_layout_of(region);
    LLVMTypeRef type = arguments_type(region);
    if (!largest || LLVMABISizeOfType(layout, type) > LLVMABISizeOfType(layout, largest))
      largest = type;
  }
  if (largest)
    workers->arguments =
        team_variable_add(LLVMGetGlobalParent(team_code.items[0]), largest, ALIGNMENT);
}

static void delegate(const struct workers *workers, LLVMValueRef call) {
  LLVMValueRef region = ir_callee(call), next = LLVMGetNextInstruction(call);
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(call));
  LLVMBuilderRef builder = ir_builder_before(call);
  LLVMBasicBlockRef before, serial;
  ir_split_block(call, &before);
  LLVMBasicBlockRef after = ir_split_block(next, &serial);
  LLVMBasicBlockRef on_workers = LLVMInsertBasicBlockInContext(context, after, "");

  LLVMPositionBuilderAtEnd(builder, before);
  LLVMValueRef count =
      ir_build_call(builder, "__lighter_idle_workers", LLVMInt32TypeInContext(context), NULL, 0);
  LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, count, ""), serial, on_workers);
  LLVMPositionBuilderAtEnd(builder, serial);
  LLVMBuildBr(builder, after);

  LLVMPositionBuilderAtEnd(builder, on_workers);
  LLVMTypeRef type = arguments_type(region);
  for (unsigned i = 0; i < LLVMCountParams(region); i++)
    LLVMBuildStore(builder, LLVMGetOperand(call, i),
                   LLVMBuildStructGEP2(builder, type, workers->arguments, i, ""));
  LLVMValueRef number = number_of(workers, region);
  ir_build_call(builder, "__lighter_run_on_workers", LLVMVoidTypeInContext(context), &number, 1);
  LLVMBuildBr(builder, after);
  LLVMDisposeBuilder(builder);
}

void workers_delegate_regions(const struct workers *workers, LLVMValueRef function) {
  struct ir_list calls = {0};
  IR_EACH_INSTRUCTION (call, function)
    if (is_region(ir_callee(call)))
      ir_list_add(&calls, call);
  IR_EACH (call, calls)
    delegate(workers, call);
  ir_list_free(&calls);
}

static void call_region(LLVMBuilderRef builder, const struct workers *workers,
                        LLVMValueRef region) {
  LLVMTypeRef type = arguments_type(region);
  struct ir_list arguments = {0};
  for (unsigned i = 0; i < LLVMCountParams(region); i++)
    ir_list_add(&arguments,
                LLVMBuildLoad2(builder, LLVMStructGetTypeAtIndex(type, i),
                               LLVMBuildStructGEP2(builder, type, workers->arguments, i, ""), ""));
  LLVMValueRef call = LLVMBuildCall2(builder, LLVMGlobalGetValueType(region), region,
                                     arguments.items, (unsigned)arguments.count, "");
  LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(region));
  ir_list_free(&arguments);
}

LLVMValueRef workers_add_dispatcher(const struct workers *workers, const struct call_graph *graph,
                                    LLVMValueRef kernel) {
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(kernel));
  LLVMTypeRef i32 = LLVMInt32TypeInContext(context);
  LLVMValueRef dispatcher =
      ir_add_function_like(kernel, "lighter_run_region",
                           LLVMFunctionType(LLVMVoidTypeInContext(context), &i32, 1, false));
  LLVMBasicBlockRef entry = LLVMAppendBasicBlockInContext(context, dispatcher, "");
  LLVMBasicBlockRef end = LLVMAppendBasicBlockInContext(context, dispatcher, "");
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, end);
  LLVMBuildRetVoid(builder);
  LLVMPositionBuilderAtEnd(builder, entry);
  LLVMValueRef choice = LLVMBuildSwitch(builder, LLVMGetParam(dispatcher, 0), end, 0);

  struct ir_list team_code = call_graph_reachable(graph, kernel, true);
  IR_EACH (region, team_code) {
    if (!is_region(region))
      continue;
    LLVMBasicBlockRef block = LLVMInsertBasicBlockInContext(context, end, "");
    LLVMAddCase(choice, number_of(workers, region), block);
    LLVMPositionBuilderAtEnd(builder, block);
    call_region(builder, workers, region);
    LLVMBuildBr(builder, end);
  }
  ir_list_free(&team_code);
  LLVMDisposeBuilder(builder);
  ir_add_debug_scope(dispatcher, kernel);
  return dispatcher;
}

void workers_free(struct workers *workers) { ir_map_free(&workers->numbers); }
