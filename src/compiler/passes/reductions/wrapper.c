/* Builds the wrapper function that a reduction calls in place of LLVM's runtime. The wrapper holds
 * the scratch records, and calls the device runtime with constants, so that all of it can be
 * inlined. */
#include <stdlib.h>

#include "compiler/passes/reductions/reduction.h"

/* The largest record, in bytes, that the device runtime keeps in registers. */
enum { SMALL_RECORD = 64 };

LLVMValueRef reduction_add_wrapper(LLVMValueRef call, LLVMTypeRef type, bool is_for_team) {
  LLVMContextRef context = LLVMGetTypeContext(type);
  LLVMValueRef function = ir_add_function_like(ir_function_of(call), "__lighter_reduction", type);
  if (is_for_team) {
    ir_add_attribute(function, "lighter-teams-reduction");
    ir_add_attribute(function, "noinline");
  }
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, function, ""));
  if (LLVMGetTypeKind(LLVMGetReturnType(type)) == LLVMVoidTypeKind)
    LLVMBuildRetVoid(builder);
  else
    LLVMBuildRet(builder, LLVMConstNull(LLVMGetReturnType(type)));
  LLVMDisposeBuilder(builder);
  return function;
}

/* The wrapper's parameters are the caller's list, and then the size of each C section. */
static LLVMValueRef list_with_descriptors(const struct reduction *reduction, LLVMValueRef wrapper,
                                          LLVMBuilderRef builder) {
  LLVMValueRef given = LLVMGetParam(wrapper, 0);
  if (LLVMCountParams(wrapper) == 1)
    return given;
  LLVMTypeRef pointer = LLVMTypeOf(given);
  LLVMValueRef list = ir_add_local(wrapper, LLVMArrayType2(pointer, reduction->count), 0);
  for (unsigned i = 0, parameter = 1; i < reduction->count; i++) {
    const struct reduction_item *item = &reduction->items[i];
    LLVMValueRef index = LLVMConstInt(LLVMTypeOf(reduction->call), i, false);
    LLVMValueRef value =
        LLVMBuildLoad2(builder, pointer, LLVMBuildGEP2(builder, pointer, given, &index, 1, ""), "");
    if (item->bytes) {
      LLVMValueRef descriptor = ir_add_local(wrapper, item->descriptor, 0);
      LLVMBuildStore(builder, value, descriptor);
      LLVMBuildStore(builder, LLVMGetParam(wrapper, parameter++),
                     LLVMBuildStructGEP2(builder, item->descriptor, descriptor, 1, ""));
      value = descriptor;
    }
    LLVMBuildStore(builder, value, LLVMBuildGEP2(builder, pointer, list, &index, 1, ""));
  }
  return list;
}

static LLVMValueRef add_record(LLVMValueRef wrapper, const struct reduction_records *records) {
  LLVMTypeRef word = LLVMInt32TypeInContext(LLVMGetTypeContext(LLVMTypeOf(wrapper)));
  return ir_add_local(wrapper, LLVMArrayType2(word, records->size / sizeof(uint32_t)),
                      records->alignment);
}

static void write_wrapper(const struct reduction *reduction,
                          const struct reduction_records *records, LLVMValueRef wrapper,
                          bool in_region) {
  LLVMValueRef end = ir_first_instruction(wrapper), result = NULL;
  LLVMBuilderRef builder = ir_builder_before(end);
  LLVMTypeRef integer = LLVMTypeOf(reduction->call);
  LLVMValueRef list = list_with_descriptors(reduction, wrapper, builder);
  LLVMValueRef size = LLVMConstInt(integer, records->size, false);
  bool is_small = records->size <= SMALL_RECORD && !records->uses_heap;
  if (!reduction->is_teams || in_region) {
    LLVMValueRef arguments[] = {list,
                                size,
                                records->save,
                                records->absorb,
                                add_record(wrapper, records),
                                LLVMConstInt(integer, records->uses_heap, false)};
    result = is_small
                 ? ir_build_call(builder, "__lighter_reduce_threads", integer, arguments, 5)
                 : ir_build_call(builder, "__lighter_reduce_threads_large", integer, arguments, 6);
  }
  if (reduction->is_teams) {
    LLVMValueRef arguments[7] = {list, size, records->save, records->merge, records->restore};
    for (unsigned i = 5; is_small && i < 7; i++)
      arguments[i] = add_record(wrapper, records);
    result = is_small
                 ? ir_build_call(builder, "__lighter_reduce_teams", integer, arguments, 7)
                 : ir_build_call(builder, "__lighter_reduce_teams_large", integer, arguments, 5);
  }
  LLVMSetOperand(end, 0, result);
  LLVMDisposeBuilder(builder);
  if (!LLVMGetFirstUse(records->absorb))
    LLVMDeleteFunction(records->absorb);
}

uint64_t reduction_call_runtime(const struct reduction *reduction, bool in_region) {
  struct ir_list arguments = {0};
  ir_list_add(&arguments, reduction->list);
  for (unsigned i = 0; i < reduction->count; i++)
    if (reduction->items[i].bytes)
      ir_list_add(&arguments, reduction->items[i].bytes);
  unsigned count = (unsigned)arguments.count;
  LLVMTypeRef *types = (LLVMTypeRef *)ir_allocate(count, sizeof(LLVMTypeRef));
  for (unsigned i = 0; i < count; i++)
    types[i] = LLVMTypeOf(arguments.items[i]);
  LLVMTypeRef type = LLVMFunctionType(LLVMTypeOf(reduction->call), types, count, false);
  free((void *)types);

  struct reduction_records records = reduction_add_records(reduction);
  LLVMValueRef wrapper =
      reduction_add_wrapper(reduction->call, type, reduction->is_teams && !in_region);
  write_wrapper(reduction, &records, wrapper, in_region);
  LLVMBuilderRef builder = ir_builder_before(reduction->call);
  LLVMReplaceAllUsesWith(reduction->call,
                         LLVMBuildCall2(builder, type, wrapper, arguments.items, count, ""));
  LLVMDisposeBuilder(builder);
  ir_list_free(&arguments);
  return records.size;
}
