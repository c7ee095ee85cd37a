/* Limits a CPU's teams to one thread each where their team code could not otherwise create its
 * tasks.
 *
 * libomp has a queue for tasks outside parallel regions only if a team is limited to one thread.
 * team_tasks.c usually avoids needing that queue, but cannot in two cases:
 *
 * - Its test fails for teams that are themselves in a parallel region. Those teams get only one
 *   thread each anyway, unless the program turns nesting on.
 * - A detached task must be deferred. It may be in a function of another file, so each file that
 *   has one defines a symbol. Teams that call other files test whether the program has that
 *   symbol. */
#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

#define DETACH "__kmpc_task_allow_completion_event"

enum { IDENT = 0, BODY = 2 }; /* arguments of __kmpc_fork_teams */

/* Returns the weak symbol, whose address is null unless some file defines it. */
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

static bool calls_unknown_code(struct ir_list team_code) {
  IR_EACH (function, team_code)
    IR_EACH_INSTRUCTION (at, function)
      if (ir_calls_unknown_code(at))
        return true;
  return false;
}

/* Returns the __kmpc_push_num_teams call that holds the fork's clauses, or null. */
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

/* A second push replaces the first, so this repeats `num_teams` with a `thread_limit` of 1. */
static void request_one_thread(LLVMValueRef fork, LLVMValueRef may_detach) {
  LLVMValueRef push = clauses_of(fork), ident = LLVMGetOperand(fork, IDENT);
  LLVMTypeRef integer = LLVMTypeOf(LLVMGetOperand(fork, 1));
  LLVMBasicBlockRef head, rest = ir_split_block(fork, &head);
  LLVMBasicBlockRef limited =
      LLVMInsertBasicBlockInContext(LLVMGetTypeContext(integer), rest, "narrow");
  LLVMBuilderRef builder = ir_builder_before(fork);
  LLVMPositionBuilderAtEnd(builder, head);
  LLVMValueRef in_parallel = ir_build_call(builder, "omp_in_parallel", integer, NULL, 0);
  LLVMBuildCondBr(builder,
                  LLVMBuildOr(builder, LLVMBuildIsNotNull(builder, in_parallel, ""),
                              LLVMBuildIsNotNull(builder, may_detach, ""), ""),
                  limited, rest);
  LLVMPositionBuilderAtEnd(builder, limited);
  LLVMValueRef thread = ir_build_call(builder, "__kmpc_global_thread_num", integer, &ident, 1);
  LLVMValueRef teams =
      push ? LLVMGetOperand(push, LLVMGetNumArgOperands(push) - 2) : LLVMConstNull(integer);
  ir_build_call(builder, "__kmpc_push_num_teams", LLVMTypeOf(fork),
                (LLVMValueRef[]){ident, thread, teams, LLVMConstInt(integer, 1, false)}, 4);
  LLVMBuildBr(builder, rest);
  LLVMDisposeBuilder(builder);
}

static void repair(LLVMValueRef fork) {
  LLVMValueRef body = LLVMIsAFunction(LLVMGetOperand(fork, BODY));
  if (!body)
    return;
  struct ir_list team_code = ir_reachable_functions(body, false);
  if (calls_unknown_code(team_code) || ir_list_has_name(team_code, DETACH))
    request_one_thread(fork, detach_symbol(LLVMGetGlobalParent(body)));
  else if (ir_list_has_name(team_code, "__kmpc_omp_task_alloc"))
    request_one_thread(fork, LLVMConstNull(LLVMTypeOf(body)));
  ir_list_free(&team_code);
}

void lt_make_teams_single_threaded(LLVMModuleRef module) {
  if (LLVMGetNamedFunction(module, DETACH)) {
    LLVMValueRef symbol = detach_symbol(module);
    LLVMSetInitializer(symbol, LLVMConstNull(LLVMGlobalGetValueType(symbol)));
    LLVMSetLinkage(symbol, LLVMWeakAnyLinkage);
  }
  ir_each_call_with_prefix(module, "__kmpc_fork_teams", repair);
}
