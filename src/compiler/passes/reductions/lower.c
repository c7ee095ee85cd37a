/* Repairs reductions on GPUs.
 *
 * For each reduction, clang 22 and flang 22 call __kmpc_nvptx_parallel_reduce_nowait_v2 or
 * __kmpc_nvptx_teams_reduce_nowait_v2 with a list of private copies, and with functions that move
 * those between lanes, warps and teams. Those generated functions are faulty: they move 8 bytes at
 * a time whatever the alignment, leave the strides of Fortran's descriptors unset, treat a section
 * of run-time length as one element, and overwrite objects that are still to be destroyed. flang
 * also tells the host that an array's record has the size of a pointer.
 *
 * This pass keeps only the combiner. It writes functions that copy the items into and out of a
 * record (records.c), and calls the device runtime, which moves records (wrapper.c). The call's
 * result keeps its meaning: a caller that gets 1 combines its copies into the originals. */
#include <stdlib.h>

#include "compiler/passes/passes.h"
#include "compiler/passes/reductions/reduction.h"

/* Members of struct tgt_kernel_environment. */
enum { MAX_TEAMS = 6, RECORD_SIZE = 7, MAX_MEMBERS = 16 };

/* Private copies of run-time length are on the heap, which is too small for as many teams as fill a
 * GPU. */
enum { TEAMS_WITH_COPIES_ON_HEAP = 32 };

enum { MAX_OUTLINING_DEPTH = 16, TEAMS_BUFFER_ARGUMENT = 1 };

struct kernel {
  LLVMValueRef environment; /* null for an orphaned construct */
  bool through_region;
};

static LLVMValueRef environment_of(LLVMValueRef function) {
  IR_EACH_INSTRUCTION (instruction, function)
    if (ir_is_call_of(instruction, "__kmpc_target_init"))
      return LLVMIsAGlobalVariable(ir_strip_casts(LLVMGetOperand(instruction, 0)));
  return NULL;
}

/* Finds the kernel that contains the call. Each function that was outlined from a target region has
 * only one user, which is in that region. */
static struct kernel enclosing_kernel(LLVMValueRef call) {
  struct kernel kernel = {0};
  for (unsigned depth = 0; call && depth < MAX_OUTLINING_DEPTH; depth++) {
    LLVMValueRef function = ir_function_of(call);
    kernel.environment = environment_of(function);
    if (kernel.environment)
      break;
    LLVMUseRef use = LLVMGetFirstUse(function);
    call = use ? LLVMIsACallInst(LLVMGetUser(use)) : NULL;
    kernel.through_region |= call && ir_is_call_of(call, "__kmpc_parallel_60");
  }
  return kernel;
}

static LLVMValueRef with_member(LLVMValueRef whole, unsigned index, LLVMValueRef member) {
  LLVMValueRef members[MAX_MEMBERS];
  unsigned count = LLVMCountStructElementTypes(LLVMTypeOf(whole));
  for (unsigned i = 0; i < count; i++)
    members[i] = i == index ? member : LLVMGetAggregateElement(whole, i);
  return LLVMConstNamedStruct(LLVMTypeOf(whole), members, count);
}

static LLVMValueRef get_setting(LLVMValueRef environment, unsigned index) {
  return LLVMGetAggregateElement(LLVMGetAggregateElement(LLVMGetInitializer(environment), 0),
                                 index);
}

static void set_setting(LLVMValueRef environment, unsigned index, uint64_t value) {
  LLVMValueRef whole = LLVMGetInitializer(environment);
  LLVMValueRef member = LLVMConstInt(LLVMTypeOf(get_setting(environment, index)), value, false);
  LLVMSetInitializer(
      environment,
      with_member(whole, 0, with_member(LLVMGetAggregateElement(whole, 0), index, member)));
}

/* Erases the original call, and the functions that only it used. */
static void erase_call(const struct reduction *reduction) {
  struct ir_list functions = {0};
  for (unsigned i = 0; i < LLVMGetNumArgOperands(reduction->call); i++)
    if (LLVMIsAFunction(LLVMGetOperand(reduction->call, i)))
      ir_list_add(&functions, LLVMGetOperand(reduction->call, i));
  ir_list_add(&functions, reduction->combiner);
  LLVMValueRef buffer = LLVMGetOperand(reduction->call, TEAMS_BUFFER_ARGUMENT);
  LLVMInstructionEraseFromParent(reduction->call);
  if (ir_is_call_of(buffer, "__kmpc_reduction_get_fixed_buffer"))
    LLVMInstructionEraseFromParent(buffer);
  IR_EACH (function, functions)
    if (!LLVMGetFirstUse(function))
      LLVMDeleteFunction(function);
  ir_list_free(&functions);
}

static void lower(struct reduction *reduction) {
  reduction_repair_locals(reduction);
  reduction_repair_sections(reduction);
  if (ir_target_of(LLVMGetGlobalParent(reduction->combiner)) == IR_AMD)
    reduction_repair_bounds(reduction);
  bool uses_heap = false;
  for (unsigned i = 0; i < reduction->count; i++)
    uses_heap |= reduction->items[i].has_run_time_length;
  struct kernel kernel =
      reduction->is_teams || uses_heap ? enclosing_kernel(reduction->call) : (struct kernel){0};
  if (reduction->is_teams && !kernel.environment) {
    ir_refuse(reduction->call, "a reduction across teams must be directly inside a target region");
    return;
  }
  if (uses_heap && kernel.environment &&
      LLVMConstIntGetSExtValue(get_setting(kernel.environment, MAX_TEAMS)) <= 0)
    set_setting(kernel.environment, MAX_TEAMS, TEAMS_WITH_COPIES_ON_HEAP);
  if (!reduction_serialise(reduction)) {
    uint64_t size = reduction_call_runtime(reduction, reduction->is_teams && kernel.through_region);
    if (reduction->is_teams)
      set_setting(kernel.environment, RECORD_SIZE, size);
  }
  erase_call(reduction);
}

static void lower_calls(LLVMModuleRef module, const char *name, bool is_teams) {
  struct ir_list calls = ir_calls_of(LLVMGetNamedFunction(module, name));
  IR_EACH (call, calls) {
    struct reduction reduction;
    if (reduction_recognise(call, is_teams, &reduction))
      lower(&reduction);
    else
      ir_refuse(call, "this reduction is in a form that Lighter does not know; build it from its "
                      "source, with `lighter cc`, `lighter c++` or `lighter fortran`");
    free(reduction.items);
  }
  ir_list_free(&calls);
}

void lt_lower_reductions(LLVMModuleRef module) {
  lower_calls(module, "__kmpc_nvptx_parallel_reduce_nowait_v2", false);
  lower_calls(module, "__kmpc_nvptx_teams_reduce_nowait_v2", true);
}
