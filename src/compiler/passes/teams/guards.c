/* Adds the guards and barriers that let every thread run a kernel's team code.
 *
 * Every thread computes the same values and takes the same branches, so all reach each parallel
 * region with the same arguments. That holds because
 *
 * - whatever has a side effect, or could differ between threads, is guarded: thread 0 alone
 *   executes it, and broadcasts any result through shared memory; and
 * - a barrier separates each read that all threads make from the writes before and after it. */
#include "compiler/passes/teams/guards.h"

#include "compiler/passes/teams/escape.h"
#include "compiler/passes/teams/team_memory.h"

/* What an instruction does to memory other than the thread's own stack. */
enum access {
  NO_ACCESS = 0,
  READ_BY_ALL = 1,
  GUARDED = 2,    /* only thread 0 executes it */
  COLLECTIVE = 4, /* a parallel region, or a reduction across teams */
};

static bool is_private_or_constant(LLVMValueRef pointer) {
  LLVMValueRef object = ir_underlying_object(pointer);
  return LLVMIsAAllocaInst(object) ||
         (LLVMIsAGlobalVariable(object) && LLVMIsGlobalConstant(object));
}

static enum access access_of_read(LLVMValueRef pointer) {
  return is_private_or_constant(pointer) ? NO_ACCESS : READ_BY_ALL;
}

static enum access access_of_call(const struct call_graph *graph, LLVMValueRef call) {
  LLVMValueRef callee = call_target(call);
  if (is_region(callee) || runtime_is_teams_reduction(callee))
    return COLLECTIVE;
  if (runtime_is_uniform(callee) || ir_is_hint(call))
    return NO_ACCESS;
  if (LLVMIsAMemIntrinsic(call)) {
    if (!is_private_or_constant(LLVMGetOperand(call, 0)))
      return GUARDED;
    return LLVMIsAMemSetInst(call) ? NO_ACCESS : access_of_read(LLVMGetOperand(call, 1));
  }
  if (ir_call_may_write(call) || call_graph_traits_of_call(graph, call) & CALL_IS_DIVERGENT)
    return GUARDED;
  return ir_call_may_read(call) ? READ_BY_ALL : NO_ACCESS;
}

static enum access access_of(const struct call_graph *graph, LLVMValueRef instruction) {
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMLoad:
    if (!access_of_read(LLVMGetOperand(instruction, 0)))
      return NO_ACCESS;
    /* Another team may change such a value between two threads' loads. */
    return LLVMGetVolatile(instruction) || LLVMGetOrdering(instruction) ? GUARDED : READ_BY_ALL;
  case LLVMStore:
    return is_private_or_constant(LLVMGetOperand(instruction, 1)) ? NO_ACCESS : GUARDED;
  case LLVMAtomicRMW:
  case LLVMAtomicCmpXchg:
  case LLVMFence:
    return GUARDED;
  case LLVMCall:
    return access_of_call(graph, instruction);
  default:
    return NO_ACCESS;
  }
}

/* Every thread makes a uniform call, so each needs a private copy of what the call writes. */
static bool has_private_arguments(const struct call_graph *graph, LLVMValueRef call) {
  bool are_private = true;
  for (unsigned i = 0; are_private && i < LLVMGetNumArgOperands(call); i++) {
    LLVMValueRef argument = LLVMGetOperand(call, i);
    if (LLVMGetTypeKind(LLVMTypeOf(argument)) != LLVMPointerTypeKind || LLVMIsConstant(argument))
      continue;
    LLVMValueRef local = LLVMIsAAllocaInst(ir_underlying_object(argument));
    if (!local || !local_is_static(local))
      return false;
    struct escape escape = escape_analyse(graph, local);
    are_private = !escape.is_escaped && !escape.is_passed && !escape.is_written_indirectly &&
                  !escape.holders.count;
    ir_list_free(&escape.holders);
  }
  return are_private;
}

bool guards_can_add(const struct call_graph *graph, LLVMValueRef kernel) {
  IR_EACH_INSTRUCTION (call, kernel) {
    if (!LLVMIsACallInst(call) || is_region(call_target(call)))
      continue;
    if (call_graph_traits_of_call(graph, call) & (CALL_STARTS_REGION | CALL_CHANGES_STATE) ||
        (runtime_is_uniform(call_target(call)) && !has_private_arguments(graph, call)))
      return false;
  }
  return true;
}

/* A guarded instruction's result is broadcast with a barrier and a read. */
static enum access access_after(LLVMValueRef instruction, enum access access) {
  return access == GUARDED && LLVMGetFirstUse(instruction) ? READ_BY_ALL : access;
}

/* `earlier` has a bit for each kind of access that may have come last before this one. */
static bool needs_barrier(unsigned earlier, enum access access) {
  return access && earlier & (access == COLLECTIVE ? ~0u : ~(unsigned)access);
}

struct analysis {
  struct ir_list instructions; /* those that access memory, in order */
  struct ir_map access;        /* from each of those to its enum access */
  struct ir_map first, last;   /* the accesses that open and close each block, if it has any */
  struct ir_map on_entry;      /* the kinds of access that may come last before each block */
};

static unsigned on_exit(const struct analysis *analysis, LLVMBasicBlockRef block) {
  size_t last = ir_map_get(&analysis->last, block);
  return (unsigned)(last ? last : ir_map_get(&analysis->on_entry, block));
}

static void propagate(struct analysis *analysis, LLVMValueRef kernel) {
  struct ir_list pending = {0};
  IR_EACH_BLOCK (block, kernel)
    ir_list_add(&pending, LLVMGetBasicBlockTerminator(block));
  IR_EACH (branch, pending)
    for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++) {
      LLVMBasicBlockRef next = LLVMGetSuccessor(branch, i);
      size_t before = ir_map_get(&analysis->on_entry, next);
      size_t after = before | on_exit(analysis, LLVMGetInstructionParent(branch));
      ir_map_set(&analysis->on_entry, next, after);
      if (after != before)
        ir_list_add(&pending, LLVMGetBasicBlockTerminator(next));
    }
  ir_list_free(&pending);
}

static struct analysis analyse(const struct call_graph *graph, LLVMValueRef kernel) {
  struct analysis analysis = {0};
  IR_EACH_INSTRUCTION (instruction, kernel) {
    enum access access = access_of(graph, instruction);
    if (!access)
      continue;
    LLVMBasicBlockRef block = LLVMGetInstructionParent(instruction);
    ir_list_add(&analysis.instructions, instruction);
    ir_map_set(&analysis.access, instruction, access);
    if (!ir_map_get(&analysis.first, block))
      ir_map_set(&analysis.first, block, access);
    ir_map_set(&analysis.last, block, access_after(instruction, access));
  }
  propagate(&analysis, kernel);
  return analysis;
}

static void call_runtime(LLVMBuilderRef builder, const char *name) {
  LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder));
  ir_build_call(builder, name, LLVMVoidTypeInContext(LLVMGetTypeContext(LLVMTypeOf(function))),
                NULL, 0);
}

static void call_before(LLVMValueRef instruction, const char *name) {
  LLVMBuilderRef builder = ir_builder_before(instruction);
  call_runtime(builder, name);
  LLVMDisposeBuilder(builder);
}

static bool has_one_predecessor(LLVMBasicBlockRef block) {
  LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block));
  return use && !LLVMGetNextUse(use);
}

/* Where paths join, a barrier goes only on the incoming edges that need it. So a loop that only
 * reads has none. */
static void add_barriers(const struct analysis *analysis, LLVMValueRef kernel) {
  IR_EACH_BLOCK (block, kernel) {
    unsigned earlier = has_one_predecessor(block) ? ir_map_get(&analysis->on_entry, block) : 0;
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
      enum access access = (enum access)ir_map_get(&analysis->access, at);
      if (needs_barrier(earlier, access))
        call_before(at, "__lighter_team_barrier");
      earlier = access ? access_after(at, access) : earlier;
    }
    bool is_needed = false;
    for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++) {
      LLVMBasicBlockRef next = LLVMGetSuccessor(branch, i);
      is_needed |=
          !has_one_predecessor(next) &&
          needs_barrier(on_exit(analysis, block), (enum access)ir_map_get(&analysis->first, next));
    }
    if (is_needed)
      call_before(branch, "__lighter_team_barrier");
  }
}

static void broadcast(LLVMBuilderRef builder, LLVMValueRef instruction, LLVMValueRef next) {
  LLVMTypeRef type = LLVMTypeOf(instruction);
  LLVMValueRef variable = team_variable_add(LLVMGetGlobalParent(ir_function_of(next)), type,
                                            LLVMABIAlignmentOfType(ir_layout_of(next), type));
  LLVMBuilderRef after = ir_builder_before(next);
  call_runtime(after, "__lighter_team_barrier");
  LLVMReplaceAllUsesWith(instruction, LLVMBuildLoad2(after, type, variable, ""));
  LLVMDisposeBuilder(after);
  LLVMBuildStore(builder, instruction, variable);
}

static void guard(LLVMValueRef instruction) {
  LLVMValueRef next = LLVMGetNextInstruction(instruction);
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(instruction));
  LLVMBuilderRef builder = ir_builder_before(instruction);
  LLVMBasicBlockRef before, guarded;
  ir_split_block(instruction, &before);
  LLVMBasicBlockRef after = ir_split_block(next, &guarded);
  LLVMPositionBuilderAtEnd(builder, before);
  LLVMValueRef thread =
      ir_build_call(builder, "__lighter_thread", LLVMInt32TypeInContext(context), NULL, 0);
  LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, thread, ""), guarded, after);
  LLVMPositionBuilderAtEnd(builder, guarded);
  if (LLVMGetFirstUse(instruction))
    broadcast(builder, instruction, next);
  LLVMBuildBr(builder, after);
  LLVMDisposeBuilder(builder);
}

/* Only thread 0 makes a call that never returns, so the other threads do reach the `unreachable`
 * after it. They return instead. */
static void replace_unreachables(LLVMValueRef kernel) {
  IR_EACH_BLOCK (block, kernel) {
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
    if (!LLVMIsAUnreachableInst(end))
      continue;
    LLVMBuilderRef builder = ir_builder_before(end);
    LLVMBuildRetVoid(builder);
    LLVMDisposeBuilder(builder);
    LLVMInstructionEraseFromParent(end);
  }
}

void guards_add(const struct call_graph *graph, LLVMValueRef kernel) {
  ir_run_llvm_passes_on(kernel, "break-crit-edges");
  struct analysis analysis = analyse(graph, kernel);
  add_barriers(&analysis, kernel);
  IR_EACH (instruction, analysis.instructions) {
    size_t access = ir_map_get(&analysis.access, instruction);
    if (access == GUARDED)
      guard(instruction);
    else if (access == COLLECTIVE)
      call_before(instruction, "__lighter_assume_team_code");
  }
  replace_unreachables(kernel);
  ir_list_free(&analysis.instructions);
  ir_map_free(&analysis.access);
  ir_map_free(&analysis.first);
  ir_map_free(&analysis.last);
  ir_map_free(&analysis.on_entry);
}
