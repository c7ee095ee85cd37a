/* Decides how each kernel's threads share its team code, and rewrites the program to match.
 *
 * The compiler's own choice is not trusted. In a kernel that it calls SPMD, every thread would make
 * each store of the team code, and have its own copy of the team's variables. Here a kernel
 *
 * - with no parallel region runs on one thread;
 * - is SPMD if guards.c can make all threads act as one; and
 * - is otherwise generic, with the workers of workers.c.
 *
 * In each case, the locals that more than one thread uses leave the stack. */
#include <stdlib.h>

#include "compiler/passes/passes.h"
#include "compiler/passes/teams/guards.h"
#include "compiler/passes/teams/shared_locals.h"
#include "compiler/passes/teams/team_memory.h"
#include "compiler/passes/teams/workers.h"
#include "device/protocol.h"

struct kernel {
  LLVMValueRef function, environment;
  enum team_mode mode;
  struct ir_list shared_locals;
};

struct program {
  struct call_graph graph;
  struct kernel *kernels;
  size_t kernel_count;
  struct ir_list functions; /* that kernels may call */
  struct ir_map runs;       /* where each of those may run, with IS_LISTED */
  struct ir_list team_code; /* those that a generic kernel's main thread may call */
};

enum { IS_LISTED = 4 };

static void note_functions(struct program *program, LLVMValueRef kernel, bool team_code_only,
                           unsigned runs) {
  struct ir_list reached = call_graph_reach(&program->graph, kernel, team_code_only);
  IR_EACH (function, reached) {
    size_t known = ir_map_get(&program->runs, function);
    if (!known && !ir_is_kernel(function) && !LLVMIsDeclaration(function) &&
        !runtime_is_entry_point(function))
      ir_list_add(&program->functions, function);
    if (runs & ~known & RUNS_ON_MAIN_THREAD)
      ir_list_add(&program->team_code, function);
    ir_map_set(&program->runs, function, known | runs | IS_LISTED);
  }
  ir_list_free(&reached);
}

/* Takes the call of __kmpc_target_init out, as if it had told every thread to go on. */
static void add_kernel(struct program *program, LLVMValueRef init) {
  LLVMValueRef function = ir_function_of(init);
  if (!ir_is_kernel(function) || !ir_has_attribute(function, COMPILED_ATTRIBUTE)) {
    ir_refuse(function, "this target region was compiled without Lighter's passes, and may be "
                        "wrong: compile its file again with `lighter cc`, `lighter c++` or "
                        "`lighter fortran`");
    return;
  }
  struct kernel *kernel = &program->kernels[program->kernel_count++];
  *kernel = (struct kernel){.function = function, .environment = LLVMGetOperand(init, 0)};
  LLVMReplaceAllUsesWith(init, LLVMConstAllOnes(LLVMTypeOf(init)));
  LLVMInstructionEraseFromParent(init);

  if (!(call_graph_traits(&program->graph, function) & CALL_STARTS_REGION))
    kernel->mode = TEAM_ALONE;
  else
    kernel->mode = can_guard(&program->graph, function) ? TEAM_SPMD : TEAM_GENERIC;
  note_functions(program, function, false, kernel->mode == TEAM_ALONE ? 0 : RUNS_BESIDE_OTHERS);
  if (kernel->mode == TEAM_GENERIC)
    note_functions(program, function, true, RUNS_ON_MAIN_THREAD);
}

/* All locals are judged before any moves, which would hide from the analysis what it holds. */
static void place_locals(struct program *program) {
  const struct call_graph *graph = &program->graph;
  IR_EACH (function, program->team_code)
    if (!is_region(function) && call_graph_traits(graph, function) & CALL_STARTS_REGION) {
      copy_stack_parameters(function);
      move_dynamic_locals_to_heap(function, true);
    }
  for (size_t i = 0; i < program->kernel_count; i++) {
    struct kernel *kernel = &program->kernels[i];
    move_dynamic_locals_to_heap(kernel->function, true);
    kernel->shared_locals = shared_locals_of_kernel(graph, kernel->function, kernel->mode);
  }
  struct ir_list functions = program->functions;
  struct heap_locals *locals = ir_allocate(functions.count, sizeof *locals);
  for (size_t i = 0; i < functions.count; i++)
    locals[i] = heap_locals_of(graph, functions.items[i],
                               (unsigned)ir_map_get(&program->runs, functions.items[i]));

  for (size_t i = 0; i < functions.count; i++) {
    move_to_heap(functions.items[i], locals[i].always, false);
    move_to_heap(functions.items[i], locals[i].in_team_code, true);
    move_dynamic_locals_to_heap(functions.items[i], false);
    ir_list_free(&locals[i].always);
    ir_list_free(&locals[i].in_team_code);
  }
  free(locals);
  struct team_pool pool = {0};
  for (size_t i = 0; i < program->kernel_count; i++) {
    move_to_team_memory(graph, program->kernels[i].function, program->kernels[i].shared_locals,
                        &pool);
    ir_list_free(&program->kernels[i].shared_locals);
  }
  team_pool_finish(&pool);
}

static LLVMValueRef with_member(LLVMValueRef structure, unsigned index, LLVMValueRef member) {
  struct ir_list members = {0};
  for (unsigned i = 0; i < LLVMCountStructElementTypes(LLVMTypeOf(structure)); i++)
    ir_list_add(&members, i == index ? member : LLVMGetAggregateElement(structure, i));
  LLVMValueRef changed =
      LLVMConstNamedStruct(LLVMTypeOf(structure), members.items, (unsigned)members.count);
  ir_list_free(&members);
  return changed;
}

/* The host chooses the launch's shape by this. It takes TGT_MODE_SPMD to mean that a loop's
 * iterations are for threads, not teams, so that stays as the compiler said. */
static void publish_mode(const struct kernel *kernel) {
  enum { CONFIGURATION = 0, MODE = 2 };
  LLVMValueRef variable = ir_strip_casts(kernel->environment);
  LLVMValueRef environment = LLVMGetInitializer(variable);
  LLVMValueRef configuration = LLVMGetAggregateElement(environment, CONFIGURATION);
  LLVMValueRef given = LLVMGetAggregateElement(configuration, MODE);
  uint64_t mode = LLVMConstIntGetZExtValue(given);
  if (kernel->mode == TEAM_GENERIC)
    mode = TGT_MODE_GENERIC;
  else if (kernel->mode == TEAM_ALONE || mode == TGT_MODE_GENERIC)
    mode = TGT_MODE_GENERIC_MADE_SPMD;
  configuration = with_member(configuration, MODE, LLVMConstInt(LLVMTypeOf(given), mode, false));
  LLVMSetInitializer(variable, with_member(environment, CONFIGURATION, configuration));
}

/* Threads for which the runtime's function gives 0 are done. */
static void add_start(const struct kernel *kernel, LLVMValueRef dispatcher) {
  static const char *const names[] = {[TEAM_ALONE] = "__lighter_start_alone",
                                      [TEAM_SPMD] = "__lighter_start_spmd",
                                      [TEAM_GENERIC] = "__lighter_start_generic"};
  LLVMValueRef first = function_start(kernel->function);
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(first));
  LLVMBuilderRef builder = ir_builder_before(first);
  LLVMBasicBlockRef entry, team_code = ir_split_block(first, &entry);
  LLVMBasicBlockRef end = LLVMAppendBasicBlockInContext(context, kernel->function, "");
  LLVMPositionBuilderAtEnd(builder, entry);
  LLVMValueRef arguments[] = {kernel->environment, LLVMGetParam(kernel->function, 0), dispatcher};
  LLVMValueRef goes_on = ir_build_call(
      builder, names[kernel->mode], LLVMInt32TypeInContext(context), arguments, dispatcher ? 3 : 2);
  LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, goes_on, ""), end, team_code);
  LLVMPositionBuilderAtEnd(builder, end);
  LLVMBuildRetVoid(builder);
  LLVMDisposeBuilder(builder);
}

/* It sends the workers home, and other kernels have none. */
static void remove_deinit(LLVMValueRef kernel) {
  for (LLVMValueRef at = ir_first_instruction(kernel), next; at; at = next) {
    next = ir_next_instruction(at);
    if (ir_is_call_of(at, "__kmpc_target_deinit"))
      LLVMInstructionEraseFromParent(at);
  }
}

static void rewrite_kernels(struct program *program) {
  struct workers workers = {0};
  workers_prepare(&workers, program->team_code);
  IR_EACH (function, program->team_code)
    if (!is_region(function))
      workers_take_regions_of(&workers, function);
  for (size_t i = 0; i < program->kernel_count; i++) {
    const struct kernel *kernel = &program->kernels[i];
    LLVMValueRef dispatcher = NULL;
    if (kernel->mode == TEAM_GENERIC)
      dispatcher = workers_add_dispatcher(&workers, &program->graph, kernel->function);
    else
      remove_deinit(kernel->function);
    if (kernel->mode == TEAM_SPMD)
      add_guards(&program->graph, kernel->function);
    add_start(kernel, dispatcher);
    publish_mode(kernel);
  }
  workers_free(&workers);
}

void lt_choose_kernel_modes(LLVMModuleRef module) {
  if (!LLVMGetNamedFunction(module, "__lighter_start_spmd")) /* no kernels, or another runtime */
    return;
  struct ir_list inits = ir_calls_of(LLVMGetNamedFunction(module, "__kmpc_target_init"));
  struct program program = {.graph = call_graph_of(module),
                            .kernels = ir_allocate(inits.count, sizeof *program.kernels)};
  IR_EACH (init, inits)
    add_kernel(&program, init);
  place_locals(&program);
  rewrite_kernels(&program);

  ir_list_free(&inits);
  call_graph_free(&program.graph);
  free(program.kernels);
  ir_list_free(&program.functions);
  ir_map_free(&program.runs);
  ir_list_free(&program.team_code);
}
