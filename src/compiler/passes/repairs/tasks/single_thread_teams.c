/* Gives a CPU's teams one thread each where their own code could not make its tasks otherwise.
 *
 * libomp has a queue for such tasks only if a team can have no more than one thread. team_tasks.c
 * mostly does without a queue, but cannot in two cases:
 *
 * - Its test fails for teams that are themselves in a parallel region. One thread each is all that
 *   those get anyway, unless the program turns nesting on.
 * - A detached task must be deferred. It may be in a function of another file, so each file that
 *   has one defines a symbol, and teams that call other files ask whether the program has that. */
#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

#define DETACH "__kmpc_task_allow_completion_event"

enum { WHERE = 0, BODY = 2 }; /* of __kmpc_fork_teams */

/* Its address is null unless some file defines it. */
static LLVMValueRef detach_symbol(LLVMModuleRef module) {
  static const char name[] = "__lighter_has_detached_tasks";
  LLVMValueRef symbol = LLVMGetNamedGlobal(module, name);
  if (!symbol) {
    symbol = LLVMAddGlobal(module, LLVMInt8TypeInContext(LLVMGetModuleContext(module)), name);
    LLVMSetLinkage(symbol, LLVMExternalWeakLinkage);
    LLVMSetGlobalConstant(symbol, true);
  }
  return symbol;
}

static bool calls_unseen_code(struct ir_list team_code) {
  IR_EACH (function, team_code)
    IR_EACH_INSTRUCTION (at, function)
      if (ir_calls_unseen_code(at))
        return true;
  return false;
}

/* The call that gives the fork its clauses, or null. */
static LLVMValueRef clauses_of(LLVMValueRef fork) {
  LLVMValueRef push = NULL;
  for (LLVMValueRef at = ir_first_instruction(ir_function_of(fork)); at != fork;
       at = ir_next_instruction(at))
    if (ir_is_call_of(at, "__kmpc_fork_teams"))
      push = NULL;
    else if (ir_callee(at) && ir_name_starts(ir_callee(at), "__kmpc_push_num_teams"))
      push = at;
  return push;
}

/* Later clauses replace earlier ones. The last argument is `thread_limit`. */
static void ask_for_one_thread(LLVMValueRef fork, LLVMValueRef may_detach) {
  LLVMValueRef push = clauses_of(fork), where = LLVMGetOperand(fork, WHERE);
  LLVMTypeRef integer = LLVMTypeOf(LLVMGetOperand(fork, 1));
  LLVMBasicBlockRef head, rest = ir_split_block(fork, &head);
  LLVMBasicBlockRef narrow =
      LLVMInsertBasicBlockInContext(LLVMGetTypeContext(integer), rest, "narrow");
  LLVMBuilderRef builder = ir_builder_before(fork);
  LLVMPositionBuilderAtEnd(builder, head);
  LLVMValueRef in_parallel = ir_build_call(builder, "omp_in_parallel", integer, NULL, 0);
  LLVMBuildCondBr(builder,
                  LLVMBuildOr(builder, LLVMBuildIsNotNull(builder, in_parallel, ""),
                              LLVMBuildIsNotNull(builder, may_detach, ""), ""),
                  narrow, rest);
  LLVMPositionBuilderAtEnd(builder, narrow);
  LLVMValueRef thread = ir_build_call(builder, "__kmpc_global_thread_num", integer, &where, 1);
  LLVMValueRef teams =
      push ? LLVMGetOperand(push, LLVMGetNumArgOperands(push) - 2) : LLVMConstNull(integer);
  ir_build_call(builder, "__kmpc_push_num_teams", LLVMTypeOf(fork),
                (LLVMValueRef[]){where, thread, teams, LLVMConstInt(integer, 1, false)}, 4);
  LLVMBuildBr(builder, rest);
  LLVMDisposeBuilder(builder);
}

static void repair(LLVMValueRef fork) {
  LLVMValueRef body = LLVMIsAFunction(LLVMGetOperand(fork, BODY));
  if (!body)
    return;
  struct ir_list team_code = ir_functions_reached(body, false);
  if (calls_unseen_code(team_code) || ir_list_has_name(team_code, DETACH))
    ask_for_one_thread(fork, detach_symbol(LLVMGetGlobalParent(body)));
  else if (ir_list_has_name(team_code, "__kmpc_omp_task_alloc"))
    ask_for_one_thread(fork, LLVMConstNull(LLVMTypeOf(body)));
  ir_list_free(&team_code);
}

void lt_narrow_teams(LLVMModuleRef module) {
  if (LLVMGetNamedFunction(module, DETACH)) {
    LLVMValueRef symbol = detach_symbol(module);
    LLVMSetInitializer(symbol, LLVMConstNull(LLVMGlobalGetValueType(symbol)));
    LLVMSetLinkage(symbol, LLVMWeakAnyLinkage);
  }
  ir_each_call_starting(module, "__kmpc_fork_teams", repair);
}
