/* Implements the copying and inlining of flatten.h. llvm-c cannot clone a function, so a copy
 * begins as a call of the original, which is then inlined. */
#include "compiler/passes/barriers/flatten.h"

#include <stdint.h>
#include <stdio.h>

#include "compiler/passes/barriers/frames.h"
#include "compiler/passes/teams/inline_calls.h"

static const char original_mark[] = "lighter-original"; /* on the call that a copy begins as */
static const char promoted_mark[] = "lighter-promoted"; /* on an indirect call that is left over */

static bool is_followed(const struct flattening *flattening, LLVMValueRef function) {
  unsigned traits = wait_graph_traits(flattening->graph, function);
  if (flattening->follows_polls && (traits & WAIT_BY_POLLING || runtime_is_loop(function)))
    return true;
  return traits & WAIT_AT_COLLECTIVE && !runtime_is_collective(function);
}

/* Sizes count instructions. A yield or a call of a subroutine counts for many, since it adds
 * segments to the dispatch loop. */
enum { LARGEST_COPIED = 4000, SUBROUTINE_CALL = 2000, YIELD = 500 };
static const size_t on_path = SIZE_MAX;

/* Every cycle has a back edge in a depth-first search, so the targets of those break all cycles. A
 * large function that has several calls is not copied for each either. `sizes` receives what each
 * function would add to a caller by inlining. */
static void choose_subroutines(struct flattening *flattening, LLVMValueRef function,
                               struct ir_map *sizes) {
  ir_map_set(sizes, function, on_path);
  size_t size = 1;
  IR_EACH_INSTRUCTION (at, function) {
    struct ir_list callees = wait_graph_callees(flattening->graph, at);
    IR_EACH (callee, callees) {
      if (wait_graph_traits(flattening->graph, callee) & WAIT_IN_RUNTIME)
        size += YIELD;
      if (!is_followed(flattening, callee))
        continue;
      size_t known = ir_map_get(sizes, callee);
      if (!known)
        choose_subroutines(flattening, callee, sizes);
      else if (known == on_path || (flattening->follows_polls && known > LARGEST_COPIED))
        ir_set_add(&flattening->shared, callee);
      size += ir_set_has(&flattening->shared, callee) ? SUBROUTINE_CALL : ir_map_get(sizes, callee);
    }
    ir_list_free(&callees);
    size++;
  }
  ir_map_set(sizes, function, size);
}

static LLVMValueRef add_region_copy(LLVMValueRef region) {
  char name[256];
  snprintf(name, sizeof name, "%.200s_flat", ir_name(region));
  LLVMTypeRef type = LLVMGlobalGetValueType(region);
  LLVMValueRef copy = ir_add_function_like(region, name, type);
  LLVMSetFunctionCallConv(copy, LLVMGetFunctionCallConv(region));
  ir_add_attribute(copy, REGION_ATTRIBUTE);
  ir_add_attribute(copy, "noinline");
  struct ir_list arguments = {0};
  for (unsigned i = 0; i < LLVMCountParams(copy); i++)
    ir_list_add(&arguments, LLVMGetParam(copy, i));
  LLVMContextRef context = LLVMGetTypeContext(type);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, copy, ""));
  LLVMValueRef call =
      LLVMBuildCall2(builder, type, region, arguments.items, (unsigned)arguments.count, "");
  LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(region));
  LLVMBuildRetVoid(builder);
  LLVMDisposeBuilder(builder);
  ir_list_free(&arguments);
  ir_add_debug_scope(copy, region);
  return copy;
}

static void set_callee(LLVMValueRef call, LLVMValueRef callee) {
  LLVMSetOperand(call, LLVMGetNumArgOperands(call), callee);
}

static bool is_original(const void *context, LLVMValueRef call) {
  (void)context;
  return ir_has_attribute(call, original_mark);
}

/* LLVM does not inline a function that calls itself, so such calls go to a stub meanwhile. */
static void inline_originals(LLVMModuleRef module, struct ir_list copies) {
  struct ir_list originals = {0}, stubs = {0};
  IR_EACH (copy, copies)
    IR_EACH_INSTRUCTION (call, copy) {
      LLVMValueRef original = ir_callee(call);
      if (!original)
        continue;
      ir_add_attribute(call, original_mark);
      LLVMValueRef stub = LLVMAddFunction(module, "lighter_stub", LLVMGlobalGetValueType(original));
      LLVMSetFunctionCallConv(stub, LLVMGetFunctionCallConv(original));
      ir_list_add(&originals, original);
      ir_list_add(&stubs, stub);
      IR_EACH_INSTRUCTION (at, original)
        if (ir_callee(at) == original)
          set_callee(at, stub);
    }
  inline_chosen_calls(module, copies, is_original, NULL);
  for (size_t i = 0; i < stubs.count; i++) {
    LLVMReplaceAllUsesWith(stubs.items[i], originals.items[i]);
    LLVMDeleteFunction(stubs.items[i]);
  }
  ir_list_free(&originals);
  ir_list_free(&stubs);
}

/* Turns `pointer(...)` into `pointer == callee ? callee(...) : pointer(...)`. */
static void promote(LLVMValueRef call, LLVMValueRef callee) {
  LLVMValueRef next = LLVMGetNextInstruction(call), direct = LLVMInstructionClone(call);
  set_callee(direct, callee);
  LLVMBuilderRef builder = ir_builder_before(call);
  LLVMValueRef pointer =
      LLVMBuildPointerCast(builder, LLVMGetCalledValue(call), LLVMTypeOf(callee), "");
  LLVMValueRef is_callee = LLVMBuildICmp(builder, LLVMIntEQ, pointer, callee, "");
  LLVMBasicBlockRef before, arms[2];
  ir_split_block(call, &before);
  LLVMBasicBlockRef after = ir_split_block(next, &arms[1]);
  arms[0] = LLVMInsertBasicBlockInContext(LLVMGetTypeContext(LLVMTypeOf(call)), arms[1], "");
  LLVMPositionBuilderAtEnd(builder, before);
  LLVMBuildCondBr(builder, is_callee, arms[0], arms[1]);
  LLVMPositionBuilderAtEnd(builder, arms[0]);
  LLVMInsertIntoBuilder(builder, direct);
  LLVMBuildBr(builder, after);
  LLVMPositionBuilderAtEnd(builder, arms[1]);
  LLVMBuildBr(builder, after);
  if (LLVMGetFirstUse(call)) {
    LLVMPositionBuilderBeforeInstrAndDbgRecords(builder, next);
    LLVMValueRef result = LLVMBuildPhi(builder, LLVMTypeOf(call), "");
    LLVMReplaceAllUsesWith(call, result);
    LLVMAddIncoming(result, (LLVMValueRef[]){direct, call}, arms, 2);
  }
  LLVMDisposeBuilder(builder);
}

/* Returns whether it made any call direct. */
static bool make_calls_direct(const struct flattening *flattening, LLVMValueRef copy) {
  struct ir_list calls = {0};
  IR_EACH_INSTRUCTION (at, copy)
    if (LLVMIsACallInst(at) && !ir_callee(at) && !ir_has_attribute(at, promoted_mark))
      ir_list_add(&calls, at);
  bool has_any = false;
  IR_EACH (call, calls) {
    struct ir_list callees = wait_graph_callees(flattening->graph, call);
    IR_EACH (callee, callees) {
      if (!is_followed(flattening, callee) &&
          !(flattening->follows_polls && wait_graph_traits(flattening->graph, callee)))
        continue;
      has_any = true;
      if (call_target(call)) /* through an alias */
        set_callee(call, callee);
      else
        promote(call, callee);
    }
    ir_add_attribute(call, promoted_mark);
    ir_list_free(&callees);
  }
  ir_list_free(&calls);
  return has_any;
}

static bool should_inline(const void *context, LLVMValueRef call) {
  const struct flattening *flattening = context;
  return is_followed(flattening, ir_callee(call)) && !flatten_subroutine_of(flattening, call);
}

void flatten_regions(struct flattening *flattening, struct ir_list regions) {
  if (!regions.count)
    return;
  LLVMModuleRef module = LLVMGetGlobalParent(regions.items[0]);
  IR_EACH (region, regions) {
    struct ir_map sizes = {0};
    choose_subroutines(flattening, region, &sizes);
    ir_map_free(&sizes);
    ir_list_add(&flattening->region_copies, add_region_copy(region));
  }
  IR_EACH (function, flattening->shared.members)
    ir_list_add(&flattening->subroutines, frame_add_subroutine(function));

  struct ir_list copies = {0};
  IR_EACH (copy, flattening->region_copies)
    ir_list_add(&copies, copy);
  IR_EACH (copy, flattening->subroutines)
    ir_list_add(&copies, copy);
  inline_originals(module, copies);
  for (bool has_more = true; has_more;) {
    inline_chosen_calls(module, copies, should_inline, flattening);
    has_more = false;
    IR_EACH (copy, copies)
      has_more |= make_calls_direct(flattening, copy);
  }
  ir_list_free(&copies);
}

static bool yields_in_runtime(const void *context, LLVMValueRef call) {
  const struct flattening *flattening = context;
  return wait_graph_traits(flattening->graph, ir_callee(call)) & WAIT_IN_RUNTIME &&
         !ir_is_call_of(call, YIELD_FUNCTION) && !flatten_subroutine_of(flattening, call);
}

void flatten_runtime_calls(const struct flattening *flattening, struct ir_list copies) {
  if (copies.count)
    inline_chosen_calls(LLVMGetGlobalParent(copies.items[0]), copies, yields_in_runtime,
                        flattening);
}

/* A function that could not be inlined into its subroutine stays an ordinary callee. */
LLVMValueRef flatten_subroutine_of(const struct flattening *flattening, LLVMValueRef instruction) {
  LLVMValueRef callee = ir_callee(instruction);
  if (!callee || !ir_set_has(&flattening->shared, callee) ||
      ir_has_attribute(instruction, original_mark) ||
      LLVMGetCalledFunctionType(instruction) != LLVMGlobalGetValueType(callee) ||
      LLVMIsFunctionVarArg(LLVMGlobalGetValueType(callee)))
    return NULL;
  size_t index = 0;
  while (flattening->shared.members.items[index] != callee)
    index++;
  return flattening->subroutines.items[index];
}

struct ir_list flatten_parts_of(const struct flattening *flattening, LLVMValueRef region_copy) {
  struct ir_set parts = {0};
  ir_set_add(&parts, region_copy);
  IR_EACH (part, parts.members)
    IR_EACH_INSTRUCTION (at, part) {
      LLVMValueRef subroutine = flatten_subroutine_of(flattening, at);
      if (subroutine)
        ir_set_add(&parts, subroutine);
    }
  ir_map_free(&parts.index);
  return parts.members;
}

void flatten_free(struct flattening *flattening) {
  ir_list_free(&flattening->region_copies);
  ir_set_free(&flattening->shared);
  ir_list_free(&flattening->subroutines);
}
