/* Gives a region on the CPU device exactly the teams and threads that it asks for, if it relies on
 * those numbers.
 *
 * Code for GPUs often has one team for each tile and one thread for each element, and never asks
 * how many there are. OpenMP lets a team have fewer threads than that, and on a CPU it gets no more
 * than there are cores, so most of the work is left undone. The pass turns such a kernel into the
 * code of one team, like flang's kernels, and the host's OpenMP runtime calls that once for each
 * team:
 *
 *     __kmpc_fork_teams(body, variables...)  ->  body(variables...)
 *     __kmpc_fork_call(body, variables...)   ->  __kmpc_parallel_60(unpack, {variables...})
 *
 * That is safe, because any region may be given the shape that its clauses name. The pass skips
 * regions that adapt to any shape, which are faster on libomp, and regions whose team code is not
 * all visible. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"
#include "device/protocol.h"

/* Arguments of the two calls that fork, and of __kmpc_push_num_threads. */
enum { IDENT = 0, BODY = 2, VARIABLES, NUM_THREADS = 2 };

/* Whether the user only reports the value: it prints it, or stores it outside its own function. */
static bool only_reports(LLVMValueRef user) {
  return ir_is_call_of(user, "printf") ||
         (LLVMIsAStoreInst(user) && !LLVMIsAAllocaInst(LLVMGetOperand(user, 1)));
}

/* Whether any of the functions computes with the answer of the routine `count`. */
static bool adapts_to(struct ir_list functions, const char *count) {
  IR_EACH (function, functions)
    IR_EACH_INSTRUCTION (at, function)
      for (LLVMUseRef use = ir_is_call_of(at, count) ? LLVMGetFirstUse(at) : NULL; use;
           use = LLVMGetNextUse(use))
        if (!only_reports(LLVMGetUser(use)))
          return true;
  return false;
}

static bool relies_on_shape(LLVMValueRef body) {
  struct ir_list all = ir_reachable_functions(body, true);
  bool relies =
      (ir_list_has_name(all, "omp_get_team_num") && !ir_list_has_name(all, "omp_get_num_teams")) ||
      (ir_list_has_name(all, "omp_get_thread_num") && !adapts_to(all, "omp_get_num_threads"));
  ir_list_free(&all);
  return relies;
}

/* Whether the instruction may be `distribute`, or start a region that the pass cannot rewrite. */
static bool needs_libomp_teams(LLVMValueRef at) {
  enum { SCHEDULE = 2, DISTRIBUTE_CHUNKS = 91, DISTRIBUTE = 92 };
  if (ir_callee(at) && ir_name_starts(ir_callee(at), "__kmpc_for_static_init")) {
    LLVMValueRef schedule = LLVMIsAConstantInt(LLVMGetOperand(at, SCHEDULE));
    uint64_t kind = schedule ? LLVMConstIntGetZExtValue(schedule) : DISTRIBUTE;
    return kind == DISTRIBUTE || kind == DISTRIBUTE_CHUNKS;
  }
  if (ir_is_call_of(at, "__kmpc_fork_call")) /* another file's copy of the function may be used */
    return LLVMGetLinkage(ir_function_of(at)) != LLVMInternalLinkage;
  return ir_calls_unknown_code(at);
}

static bool is_rewritable(struct ir_list team_code) {
  IR_EACH (function, team_code)
    IR_EACH_INSTRUCTION (at, function)
      if (needs_libomp_teams(at))
        return false;
  return true;
}

/* Calls the fork's body with the two thread numbers and the members of `variables`. If that is
 * null, it passes the fork's own arguments. */
static void call_body(LLVMBuilderRef builder, LLVMValueRef fork, LLVMValueRef thread,
                      LLVMValueRef number, LLVMValueRef variables) {
  struct ir_list arguments = {0};
  ir_list_add(&arguments, thread);
  ir_list_add(&arguments, number);
  for (unsigned i = VARIABLES; i < LLVMGetNumArgOperands(fork); i++) {
    LLVMValueRef value = LLVMGetOperand(fork, i);
    if (variables)
      value = LLVMBuildExtractValue(builder, variables, i - VARIABLES, "");
    ir_list_add(&arguments, value);
  }
  LLVMValueRef body = LLVMGetOperand(fork, BODY);
  LLVMBuildCall2(builder, LLVMGlobalGetValueType(body), body, arguments.items,
                 (unsigned)arguments.count, "");
  ir_list_free(&arguments);
}

static LLVMValueRef build_local(LLVMBuilderRef builder, LLVMValueRef fork, LLVMValueRef value) {
  LLVMValueRef local = ir_add_local(ir_function_of(fork), LLVMTypeOf(value), sizeof(void *));
  LLVMBuildStore(builder, value, local);
  return local;
}

static LLVMValueRef build_thread(LLVMBuilderRef builder, LLVMValueRef fork) {
  LLVMValueRef ident = LLVMGetOperand(fork, IDENT);
  return ir_build_call(builder, "__kmpc_global_thread_num", LLVMTypeOf(LLVMGetOperand(fork, 1)),
                       &ident, 1);
}

static LLVMValueRef build_variables(LLVMBuilderRef builder, LLVMValueRef fork) {
  unsigned count = LLVMGetNumArgOperands(fork) - VARIABLES;
  LLVMTypeRef *types = (LLVMTypeRef *)ir_allocate(count, sizeof(LLVMTypeRef));
  for (unsigned i = 0; i < count; i++)
    types[i] = LLVMTypeOf(LLVMGetOperand(fork, VARIABLES + i));
  LLVMValueRef all = LLVMGetPoison(
      LLVMStructTypeInContext(LLVMGetTypeContext(LLVMTypeOf(fork)), types, count, false));
  free((void *)types);
  for (unsigned i = 0; i < count; i++)
    all = LLVMBuildInsertValue(builder, all, LLVMGetOperand(fork, VARIABLES + i), i, "");
  return all;
}

static LLVMValueRef add_unpacker(LLVMValueRef fork, LLVMTypeRef variables) {
  LLVMContextRef context = LLVMGetTypeContext(variables);
  LLVMTypeRef pointer = LLVMPointerTypeInContext(context, 0);
  LLVMValueRef function = ir_add_function_like(
      ir_function_of(fork), "lighter_unpack",
      LLVMFunctionType(LLVMTypeOf(fork), (LLVMTypeRef[]){pointer, pointer, pointer}, 3, false));
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, function, ""));
  call_body(builder, fork, LLVMGetParam(function, 0), LLVMGetParam(function, 1),
            LLVMBuildLoad2(builder, variables, LLVMGetParam(function, 2), ""));
  LLVMBuildRetVoid(builder);
  LLVMDisposeBuilder(builder);
  ir_add_debug_scope(function, ir_function_of(fork));
  return function;
}

static void replace_fork(LLVMBuilderRef builder, LLVMValueRef fork, LLVMValueRef threads) {
  LLVMTypeRef i32 = LLVMTypeOf(threads), i64 = LLVMInt64TypeInContext(LLVMGetTypeContext(i32));
  LLVMValueRef ident = LLVMGetOperand(fork, IDENT), variables = build_variables(builder, fork);
  LLVMValueRef arguments[] = {ident,
                              build_thread(builder, fork),
                              LLVMConstInt(i32, true, false), /* is parallel */
                              threads,
                              LLVMConstAllOnes(i32), /* no proc_bind */
                              add_unpacker(fork, LLVMTypeOf(variables)),
                              LLVMConstNull(LLVMTypeOf(ident)),
                              build_local(builder, fork, build_local(builder, fork, variables)),
                              LLVMConstInt(i64, 1, false),
                              LLVMConstNull(i32)};
  ir_build_call(builder, "__kmpc_parallel_60", LLVMTypeOf(fork), arguments,
                sizeof arguments / sizeof(LLVMValueRef));
  LLVMInstructionEraseFromParent(fork);
}

/* Replaces the function's forks. libomp remembers `num_threads` until the next region, even a
 * serial one, and a local now does the same. */
static void rewrite_regions(LLVMValueRef function) {
  struct ir_list calls = {0};
  IR_EACH_INSTRUCTION (at, function)
    if (ir_is_call_of(at, "__kmpc_push_num_threads") || ir_is_call_of(at, "__kmpc_fork_call") ||
        ir_is_call_of(at, "__kmpc_serialized_parallel"))
      ir_list_add(&calls, at);
  if (!calls.count)
    return;
  LLVMValueRef none = LLVMConstNull(LLVMTypeOf(LLVMGetOperand(calls.items[0], 1)));
  LLVMValueRef first = ir_first_instruction(function);
  LLVMValueRef num_threads = ir_add_local(function, LLVMTypeOf(none), sizeof(int));
  LLVMBuilderRef builder = ir_builder_before(first);
  LLVMBuildStore(builder, none, num_threads);
  LLVMDisposeBuilder(builder);
  IR_EACH (call, calls) {
    builder = ir_builder_before(call);
    LLVMValueRef threads = LLVMBuildLoad2(builder, LLVMTypeOf(none), num_threads, "");
    bool is_push = ir_is_call_of(call, "__kmpc_push_num_threads");
    LLVMBuildStore(builder, is_push ? LLVMGetOperand(call, NUM_THREADS) : none, num_threads);
    if (ir_is_call_of(call, "__kmpc_fork_call"))
      replace_fork(builder, call, threads);
    LLVMDisposeBuilder(builder);
  }
  ir_list_free(&calls);
}

/* With -g, the fork is in a function whose name is the kernel's and a suffix. */
static void add_environment(LLVMValueRef function) {
  const char *name = ir_name(function), *suffix = strstr(name, "_debug__");
  char *full;
  if (asprintf(&full, "%.*s_kernel_environment", suffix ? (int)(suffix - name) : (int)strlen(name),
               name) < 0)
    abort();
  LLVMModuleRef module = LLVMGetGlobalParent(function);
  static const struct tgt_kernel_environment environment = {.mode = LT_MODE_EXACT_SHAPE};
  LLVMValueRef value = LLVMConstStringInContext2(
      LLVMGetModuleContext(module), (const char *)&environment, sizeof environment, true);
  LLVMValueRef global = LLVMAddGlobal(module, LLVMTypeOf(value), full);
  free(full);
  LLVMSetInitializer(global, value);
  LLVMSetGlobalConstant(global, true);
  LLVMSetLinkage(global, LLVMWeakODRLinkage);
  LLVMSetVisibility(global, LLVMProtectedVisibility);
}

static void repair(LLVMValueRef push) {
  LLVMValueRef fork = push, kernel = ir_function_of(push);
  while (fork && !ir_is_call_of(fork, "__kmpc_fork_teams"))
    fork = ir_next_instruction(fork);
  LLVMValueRef body = fork ? LLVMIsAFunction(LLVMGetOperand(fork, BODY)) : NULL;
  if (!body || !ir_name_starts(kernel, "__omp_offloading_") || !relies_on_shape(body))
    return;
  struct ir_list team_code = ir_reachable_functions(body, false);
  if (is_rewritable(team_code)) {
    IR_EACH (function, team_code)
      rewrite_regions(function);
    LLVMBuilderRef builder = ir_builder_before(fork);
    LLVMValueRef thread = build_thread(builder, fork);
    call_body(builder, fork, build_local(builder, fork, thread),
              build_local(builder, fork, LLVMConstNull(LLVMTypeOf(thread))), NULL);
    LLVMDisposeBuilder(builder);
    LLVMInstructionEraseFromParent(fork);
    LLVMInstructionEraseFromParent(push);
    add_environment(kernel);
  }
  ir_list_free(&team_code);
}

void lt_make_teams_exact(LLVMModuleRef module) {
  ir_each_call_with_prefix(module, "__kmpc_push_num_teams", repair);
}
