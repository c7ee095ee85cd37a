/* Implements team_memory.h. A kernel's locals fill shared memory, smallest first, and the rest go
 * to a slot of the pool. Other functions keep a list of heap blocks, which they free on return. */
#include "compiler/passes/teams/team_memory.h"

#include <stdlib.h>

enum {
  STACK_BUFFER_SIZE = 528, /* for a local of run-time size: 64 doubles and a header */
  STACK_BUFFER_ALIGNMENT = 16,
  SHARED_MEMORY = 48 << 10,         /* the most that a kernel may declare on every GPU */
  RESERVED_SHARED_MEMORY = 4 << 10, /* for the runtime's functions that these passes add calls to */
  POOL_SIZE = 64 << 20,             /* unless one team needs more */
  MAX_POOL_SLOTS = 4096,
};

static LLVMContextRef context_of(LLVMValueRef value) {
  return LLVMGetTypeContext(LLVMTypeOf(value));
}

static LLVMValueRef number(LLVMValueRef in_context, uint64_t value) {
  return LLVMConstInt(LLVMInt64TypeInContext(context_of(in_context)), value, false);
}

static LLVMTypeRef pointer_type(LLVMValueRef in_context) {
  return LLVMPointerTypeInContext(context_of(in_context), IR_GENERIC_SPACE);
}

static uint64_t align_up(uint64_t value, uint64_t power) { return (value + power - 1) & -power; }

static LLVMTypeRef bytes_type(LLVMValueRef in_context, uint64_t size) {
  return LLVMArrayType2(LLVMInt8TypeInContext(context_of(in_context)), size);
}

LLVMValueRef function_body_start(LLVMValueRef function) {
  LLVMValueRef start = ir_first_instruction(function);
  while (LLVMIsAAllocaInst(start) && local_is_static(start))
    start = LLVMGetNextInstruction(start);
  LLVMBuilderRef builder = ir_builder_before(start);
  for (LLVMValueRef at = start, next; at; at = next) {
    next = LLVMGetNextInstruction(at);
    if (LLVMIsAAllocaInst(at) && local_is_static(at)) {
      LLVMInstructionRemoveFromParent(at);
      LLVMInsertIntoBuilder(builder, at);
    }
  }
  LLVMDisposeBuilder(builder);
  return start;
}

static LLVMValueRef add_variable(LLVMModuleRef module, LLVMTypeRef type, const char *name,
                                 unsigned space, unsigned alignment) {
  LLVMValueRef variable = LLVMAddGlobalInAddressSpace(module, type, name, space);
  LLVMSetLinkage(variable, LLVMInternalLinkage);
  LLVMSetInitializer(variable, space == IR_SHARED_SPACE ? LLVMGetUndef(type) : LLVMConstNull(type));
  LLVMSetAlignment(variable, alignment);
  return variable;
}

LLVMValueRef team_variable_add(LLVMModuleRef module, LLVMTypeRef type, unsigned alignment) {
  return add_variable(module, type, "lighter_team_variable", IR_SHARED_SPACE, alignment);
}

static struct ir_list returns_of(LLVMValueRef function) {
  struct ir_list returns = {0};
  IR_EACH_BLOCK (block, function)
    if (LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block)))
      ir_list_add(&returns, LLVMGetBasicBlockTerminator(block));
  return returns;
}

static void call_before(LLVMValueRef instruction, const char *name, LLVMValueRef first,
                        LLVMValueRef second) {
  LLVMBuilderRef builder = ir_builder_before(instruction);
  ir_build_call(builder, name, LLVMVoidTypeInContext(context_of(instruction)),
                (LLVMValueRef[]){first, second}, 2);
  LLVMDisposeBuilder(builder);
}

static void call_on_return(LLVMValueRef function, const char *name, LLVMValueRef first,
                           LLVMValueRef second) {
  struct ir_list returns = returns_of(function);
  IR_EACH (instruction, returns)
    call_before(instruction, name, first, second);
  ir_list_free(&returns);
}

static uint64_t shared_memory_of(LLVMValueRef value, struct ir_map *is_counted) {
  bool is_variable = LLVMIsAGlobalVariable(value);
  if ((!is_variable && !LLVMIsAConstantExpr(value)) || ir_map_get(is_counted, value))
    return 0;
  ir_map_set(is_counted, value, true);
  if (!is_variable)
    return shared_memory_of(LLVMGetOperand(value, 0), is_counted);
  if (LLVMGetPointerAddressSpace(LLVMTypeOf(value)) != IR_SHARED_SPACE)
    return 0;
  LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(value));
  return LLVMABISizeOfType(layout, LLVMGlobalGetValueType(value)) + LLVMGetAlignment(value);
}

/* Returns the bytes of shared memory that the kernel already uses, including the runtime's
 * variables. */
static uint64_t shared_memory_in_use(const struct call_graph *graph, LLVMValueRef kernel) {
  struct ir_list functions = call_graph_reachable(graph, kernel, false);
  struct ir_map is_counted = {0};
  uint64_t size = RESERVED_SHARED_MEMORY;
  IR_EACH (function, functions)
    ir_map_set(&is_counted, function, true);
  IR_EACH (function, functions)
    IR_EACH_INSTRUCTION (instruction, function)
      for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, (unsigned)i);
        size += shared_memory_of(operand, &is_counted);
        if (LLVMIsAFunction(operand) && !ir_map_get(&is_counted, operand)) {
          ir_map_set(&is_counted, operand, true);
          ir_list_add(&functions, operand);
        }
      }
  ir_map_free(&is_counted);
  ir_list_free(&functions);
  return size;
}

static int by_size(const void *a, const void *b) {
  uint64_t first = local_size(*(const LLVMValueRef *)a),
           second = local_size(*(const LLVMValueRef *)b);
  return (first > second) - (first < second);
}

static LLVMValueRef claim_slot(LLVMBuilderRef builder, LLVMValueRef kernel,
                               struct team_pool *pool) {
  if (!pool->placeholder)
    pool->placeholder = LLVMAddGlobal(LLVMGetGlobalParent(kernel), bytes_type(kernel, 1), "");
  LLVMValueRef slot =
      ir_build_call(builder, "__lighter_claim_slot", pointer_type(kernel), &pool->placeholder, 1);
  call_on_return(kernel, "__lighter_release_slot", pool->placeholder, slot);
  return slot;
}

void move_to_team_memory(const struct call_graph *graph, LLVMValueRef kernel, struct ir_list locals,
                         struct team_pool *pool) {
  if (!locals.count)
    return;
  qsort((void *)locals.items, locals.count, sizeof *locals.items, by_size);
  uint64_t shared = shared_memory_in_use(graph, kernel), pooled = 0;
  LLVMValueRef slot = NULL;
  LLVMValueRef *pointers = (LLVMValueRef *)ir_allocate(locals.count, sizeof(LLVMValueRef));
  LLVMBuilderRef builder = ir_builder_before(function_body_start(kernel));
  for (size_t i = 0; i < locals.count; i++) {
    uint64_t size = local_size(locals.items[i]);
    unsigned alignment = LLVMGetAlignment(locals.items[i]);
    shared += size + alignment;
    if (shared <= SHARED_MEMORY) {
      LLVMValueRef variable =
          team_variable_add(LLVMGetGlobalParent(kernel), bytes_type(kernel, size), alignment);
      /* The builder would fold a cast, and local_move needs an instruction. */
      pointers[i] =
          LLVMBuildFreeze(builder, LLVMConstPointerCast(variable, pointer_type(kernel)), "");
      continue;
    }
    slot = slot ? slot : claim_slot(builder, kernel, pool);
    LLVMValueRef offset = number(kernel, align_up(pooled, alignment));
    pointers[i] =
        LLVMBuildGEP2(builder, LLVMInt8TypeInContext(context_of(kernel)), slot, &offset, 1, "");
    pooled = align_up(pooled, alignment) + size;
    pool->alignment = alignment > pool->alignment ? alignment : pool->alignment;
  }
  LLVMDisposeBuilder(builder);
  pool->slot_size = pooled > pool->slot_size ? pooled : pool->slot_size;
  for (size_t i = 0; i < locals.count; i++)
    local_move(locals.items[i], pointers[i]);
  widen_private_pointers(kernel);
  for (size_t i = 0; i < locals.count; i++)
    if (LLVMIsAFreezeInst(pointers[i])) {
      LLVMReplaceAllUsesWith(pointers[i], LLVMGetOperand(pointers[i], 0));
      LLVMInstructionEraseFromParent(pointers[i]);
    }
  free((void *)pointers);
}

/* The pool's description must match the device runtime's struct lt_team_pool. */
void team_pool_finish(struct team_pool *pool) {
  LLVMValueRef placeholder = pool->placeholder;
  if (!placeholder)
    return;
  LLVMModuleRef module = LLVMGetGlobalParent(placeholder);
  uint64_t size = align_up(pool->slot_size, pool->alignment), count = POOL_SIZE / size;
  count = count > MAX_POOL_SLOTS ? MAX_POOL_SLOTS : count ? count : 1;
  LLVMValueRef slots = add_variable(module, bytes_type(placeholder, count * size),
                                    "lighter_pool_slots", IR_GLOBAL_SPACE, pool->alignment);
  LLVMValueRef locks = add_variable(module, bytes_type(placeholder, count * sizeof(uint32_t)),
                                    "lighter_pool_locks", IR_GLOBAL_SPACE, sizeof(uint32_t));
  LLVMValueRef members[] = {LLVMConstPointerCast(slots, pointer_type(slots)),
                            LLVMConstPointerCast(locks, pointer_type(slots)), number(slots, size),
                            number(slots, count)};
  LLVMValueRef value = LLVMConstStructInContext(context_of(slots), members, 4, false);
  LLVMValueRef description =
      add_variable(module, LLVMTypeOf(value), "lighter_pool", IR_GLOBAL_SPACE, sizeof(uint64_t));
  LLVMSetInitializer(description, value);
  LLVMSetGlobalConstant(description, true);
  LLVMReplaceAllUsesWith(placeholder, LLVMConstPointerCast(description, LLVMTypeOf(placeholder)));
  LLVMDeleteGlobal(placeholder);
}

/* Returns the head of a new list of the function's heap blocks, which are freed on return.
 * `*builder` receives a builder positioned after the list's initialisation, which the caller
 * disposes of. */
static LLVMValueRef add_block_list(LLVMValueRef function, LLVMBuilderRef *builder) {
  LLVMValueRef start = function_body_start(function), none = LLVMConstNull(pointer_type(function));
  LLVMValueRef list = ir_add_local(function, pointer_type(function), sizeof(void *));
  *builder = ir_builder_before(start);
  LLVMBuildStore(*builder, none, list);
  call_on_return(function, "__lighter_pop_locals", list, number(function, 0));
  return list;
}

void move_to_heap(LLVMValueRef function, struct ir_list locals, bool in_team_code_only) {
  if (!locals.count)
    return;
  LLVMBuilderRef builder;
  LLVMValueRef list = add_block_list(function, &builder);
  struct ir_list pointers = {0};
  IR_EACH (local, locals) {
    uint64_t size = local_size(local);
    unsigned alignment = LLVMGetAlignment(local);
    LLVMValueRef arguments[] = {list, number(local, size), number(local, alignment),
                                LLVMConstNull(pointer_type(local)), number(local, 0)};
    if (in_team_code_only)
      arguments[3] = ir_add_local(function, bytes_type(local, size), alignment);
    ir_list_add(&pointers,
                ir_build_call(builder,
                              in_team_code_only ? "__lighter_push_team_local"
                                                : "__lighter_push_thread_local",
                              pointer_type(local), arguments, in_team_code_only ? 4 : 5));
  }
  LLVMDisposeBuilder(builder);
  for (size_t i = 0; i < locals.count; i++)
    local_move(locals.items[i], pointers.items[i]);
  ir_list_free(&pointers);
  widen_private_pointers(function);
}

static bool is_intrinsic(LLVMValueRef instruction, const char *prefix) {
  return ir_callee(instruction) && ir_name_starts(ir_callee(instruction), prefix);
}

/* Rewrites a dynamic alloca, a stacksave or a stackrestore. A saved stack pointer becomes the
 * number of blocks in the list. */
static void replace_dynamic(LLVMValueRef instruction, LLVMValueRef list, bool is_team_code) {
  LLVMBuilderRef builder = ir_builder_before(instruction);
  LLVMTypeRef i64 = LLVMTypeOf(number(list, 0));
  if (LLVMIsAAllocaInst(instruction)) {
    LLVMValueRef count = LLVMBuildIntCast2(builder, LLVMGetOperand(instruction, 0), i64, false, "");
    LLVMValueRef arguments[] = {
        list, LLVMBuildMul(builder, count, number(list, local_element_size(instruction)), ""),
        number(list, LLVMGetAlignment(instruction)), NULL, number(list, STACK_BUFFER_SIZE)};
    if (!is_team_code)
      arguments[3] = ir_add_local(ir_function_of(instruction), bytes_type(list, STACK_BUFFER_SIZE),
                                  STACK_BUFFER_ALIGNMENT);
    local_move(instruction,
               ir_build_call(builder,
                             is_team_code ? "__lighter_push_local" : "__lighter_push_thread_local",
                             pointer_type(list), arguments, is_team_code ? 3 : 5));
  } else if (is_intrinsic(instruction, "llvm.stacksave")) {
    LLVMValueRef count = ir_build_call(builder, "__lighter_count_locals", i64, &list, 1);
    LLVMReplaceAllUsesWith(instruction,
                           LLVMBuildIntToPtr(builder, count, LLVMTypeOf(instruction), ""));
    LLVMInstructionEraseFromParent(instruction);
  } else {
    call_before(instruction, "__lighter_pop_locals", list,
                LLVMBuildPtrToInt(builder, LLVMGetOperand(instruction, 0), i64, ""));
    LLVMInstructionEraseFromParent(instruction);
  }
  LLVMDisposeBuilder(builder);
}

/* Removes stacksave and stackrestore from a function that has no dynamic alloca. */
static void drop_stack_saves(struct ir_list marks) {
  IR_EACH (mark, marks)
    if (is_intrinsic(mark, "llvm.stacksave"))
      LLVMReplaceAllUsesWith(mark, LLVMConstNull(LLVMTypeOf(mark)));
  IR_EACH (mark, marks)
    LLVMInstructionEraseFromParent(mark);
}

void move_dynamic_locals_to_heap(LLVMValueRef function, bool is_team_code) {
  struct ir_list found = {0};
  bool has_dynamic = false;
  IR_EACH_INSTRUCTION (instruction, function) {
    bool is_dynamic = LLVMIsAAllocaInst(instruction) && !local_is_static(instruction);
    has_dynamic |= is_dynamic;
    if (is_dynamic || is_intrinsic(instruction, "llvm.stacksave") ||
        is_intrinsic(instruction, "llvm.stackrestore"))
      ir_list_add(&found, instruction);
  }
  if (has_dynamic) {
    LLVMBuilderRef builder;
    LLVMValueRef list = add_block_list(function, &builder);
    LLVMDisposeBuilder(builder);
    IR_EACH (instruction, found)
      replace_dynamic(instruction, list, is_team_code);
    widen_private_pointers(function);
  } else {
    drop_stack_saves(found);
  }
  ir_list_free(&found);
}
