/* Chooses each kernel's execution mode, which says how its threads run its team code, and rewrites
 * the program to match.
 *
 * The compiler's own choice is not trusted. In a kernel that it calls SPMD, every thread would
 * execute each store of the team code, and have its own copy of the team's variables. Instead, a
 * kernel
 *
 * - with no parallel region runs on one thread;
 * - is SPMD if guards.c can make all threads act as one; and
 * - is otherwise generic, with the workers of workers.c.
 *
 * In each case, the locals that more than one thread uses move off the stack. */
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
  struct ir_list functions; /* the functions that kernels may call */
  struct ir_map runs;       /* for each of those, RUNS_* bits and IS_LISTED */
  struct ir_list team_code; /* those that a generic kernel's main thread may call */
};

enum { IS_LISTED = 4 };

static void add_reachable_functions(struct program *program, LLVMValueRef kernel,
                                    bool team_code_only, unsigned runs) {
  struct ir_list reached = call_graph_reachable(&program->graph, kernel, team_code_only);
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

/* Chooses the mode of the kernel that calls __kmpc_target_init. That call is removed, as if it had
 * told every thread to continue. */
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
    kernel->mode = TEAM_SINGLE_THREAD;
  else
    kernel->mode = guards_can_add(&program->graph, function) ? TEAM_SPMD : TEAM_GENERIC;
  add_reachable_functions(program, function, false,
                          kernel->mode == TEAM_SINGLE_THREAD ? 0 : RUNS_MULTITHREADED);
  if (kernel->mode == TEAM_GENERIC)
    add_reachable_functions(program, function, true, RUNS_ON_MAIN_THREAD);
}

/* All locals are analysed before any is moved, because moving one would hide the addresses that it
 * holds from the escape analysis. */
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

/* Records the mode in the kernel environment, from which the host chooses the launch's shape. To
 * the host, TGT_MODE_SPMD means that a loop's iterations go to threads rather than teams, so a
 * kernel has that mode only if the compiler gave it. */
static void record_mode(const struct kernel *kernel) {
  enum { CONFIGURATION = 0, MODE = 2 };
  LLVMValueRef variable = ir_strip_casts(kernel->environment);
  LLVMValueRef environment = LLVMGetInitializer(variable);
  LLVMValueRef configuration = LLVMGetAggregateElement(environment, CONFIGURATION);
  LLVMValueRef given = LLVMGetAggregateElement(configuration, MODE);
  uint64_t mode = LLVMConstIntGetZExtValue(given);
  if (kernel->mode == TEAM_GENERIC)
    mode = TGT_MODE_GENERIC;
  else if (kernel->mode == TEAM_SINGLE_THREAD || mode == TGT_MODE_GENERIC)
    mode = TGT_MODE_GENERIC_MADE_SPMD;
  configuration = with_member(configuration, MODE, LLVMConstInt(LLVMTypeOf(given), mode, false));
  LLVMSetInitializer(variable, with_member(environment, CONFIGURATION, configuration));
}

/* Makes the kernel begin by calling the runtime's start function for its mode. Threads that get 0
 * from that function return at once. */
static void add_start(const struct kernel *kernel, LLVMValueRef dispatcher) {
  static const char *const names[] = {[TEAM_SINGLE_THREAD] = "__lighter_start_alone",
                                      [TEAM_SPMD] = "__lighter_start_spmd",
                                      [TEAM_GENERIC] = "__lighter_start_generic"};
  LLVMValueRef first = function_body_start(kernel->function);
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(first));
  LLVMBuilderRef builder = ir_builder_before(first);
  LLVMBasicBlockRef entry, team_code = ir_split_block(first, &entry);
  LLVMBasicBlockRef end = LLVMAppendBasicBlockInContext(context, kernel->function, "");
  LLVMPositionBuilderAtEnd(builder, entry);
  LLVMValueRef arguments[] = {kernel->environment, LLVMGetParam(kernel->function, 0), dispatcher};
  LLVMValueRef continues = ir_build_call(
      builder, names[kernel->mode], LLVMInt32TypeInContext(context), arguments, dispatcher ? 3 : 2);
  LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, continues, ""), end, team_code);
  LLVMPositionBuilderAtEnd(builder, end);
  LLVMBuildRetVoid(builder);
  LLVMDisposeBuilder(builder);
}

/* __kmpc_target_deinit ends the workers, which only generic kernels have. */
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
      workers_delegate_regions(&workers, function);
  for (size_t i = 0; i < program->kernel_count; i++) {
    const struct kernel *kernel = &program->kernels[i];
    LLVMValueRef dispatcher = NULL;
    if (kernel->mode == TEAM_GENERIC)
      dispatcher = workers_add_dispatcher(&workers, &program->graph, kernel->function);
    else
      remove_deinit(kernel->function);
    if (kernel->mode == TEAM_SPMD)
      guards_add(&program->graph, kernel->function);
    add_start(kernel, dispatcher);
    record_mode(kernel);
  }
  workers_free(&workers);
}

void lt_choose_kernel_modes(LLVMModuleRef module) {
  if (!LLVMGetNamedFunction(module, "__lighter_start_spmd")) /* no kernels, or another runtime */
    return;
  struct ir_list inits = ir_calls_of(LLVMGetNamedFunction(module, "__kmpc_target_init"));
  struct program program = {.graph = call_graph_build(module),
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
