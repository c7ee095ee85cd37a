/* Turns the recursion in a region's copy into jumps, with a stack of frames for each lane.
 *
 * The hardware has one stack pointer and one program counter for a wavefront, so lanes at different
 * depths of a recursion cannot run in turn. Each recursive function therefore gets a "subroutine":
 * a copy that keeps its arguments, its result and the variables that outlast a recursive call in a
 * frame. Its only parameter is the address of the variable that points to the lane's newest frame.
 * The region's copy holds the code of each subroutine once. A call pushes a frame and jumps there,
 * and the subroutine ends with a switch over the places that call it.
 *
 * A large function with several calls is treated alike, to keep the copy small. The frames lie in
 * one block of the real stack, whose size the runtime chooses. */
#include "compiler/passes/barriers/barriers.h"
#include "compiler/passes/barriers/flatten.h"
#include "compiler/passes/barriers/frames.h"
#include "compiler/passes/barriers/segments.h"
#include "compiler/passes/teams/inline_calls.h"
#include "compiler/passes/teams/move_local.h"

static LLVMValueRef number(LLVMValueRef model, uint64_t value) {
  return LLVMConstInt(LLVMInt32TypeInContext(LLVMGetTypeContext(LLVMTypeOf(model))), value, false);
}

static LLVMValueRef build_offset(LLVMBuilderRef builder, LLVMValueRef pointer, LLVMValueRef bytes) {
  return LLVMBuildGEP2(builder, LLVMInt8TypeInContext(LLVMGetTypeContext(LLVMTypeOf(pointer))),
                       pointer, &bytes, 1, "");
}

struct recursion {
  const struct flattening *flattening;
  struct ir_map frame_sizes; /* for each subroutine */
  unsigned alignment;        /* of every frame */
};

static uint64_t align_up(uint64_t size, uint64_t power) { return (size + power - 1) & -power; }

static struct ir_list recursive_calls(const struct recursion *recursion, LLVMValueRef function) {
  struct ir_list calls = {0};
  IR_EACH_INSTRUCTION (at, function)
    if (flatten_subroutine_of(recursion->flattening, at))
      ir_list_add(&calls, at);
  return calls;
}

/* Makes every value that is live across a recursive call pass through an alloca, and returns those
 * allocas. */
static struct ir_list demote_values(const struct recursion *recursion, LLVMValueRef function) {
  struct ir_list calls = recursive_calls(recursion, function), saved = {0};
  IR_EACH (call, calls) {
    LLVMBuilderRef builder = ir_builder_before(call);
    LLVMBasicBlockRef before, after = ir_split_block(LLVMGetNextInstruction(call), &before);
    LLVMPositionBuilderAtEnd(builder, before);
    LLVMBuildBr(builder, after);
    LLVMDisposeBuilder(builder);
  }
  struct ir_list variables = segments_demote_values(function);
  IR_EACH (variable, variables) {
    struct ir_map is_live = segments_find_live_out_blocks(variable);
    IR_EACH (call, calls)
      if (ir_map_get(&is_live, LLVMGetInstructionParent(call))) {
        ir_list_add(&saved, variable);
        break;
      }
    ir_map_free(&is_live);
  }
  ir_list_free(&variables);
  ir_list_free(&calls);
  return saved;
}

/* Each use computes the address anew, so that no address is live across a recursive call. */
static void move_to_frame(LLVMValueRef local, uint64_t offset) {
  LLVMValueRef variable = LLVMGetParam(ir_function_of(local), 0);
  for (LLVMUseRef use; (use = LLVMGetFirstUse(local));) {
    LLVMValueRef user = LLVMGetUser(use);
    if (ir_callee(user) && ir_name_starts(ir_callee(user), "llvm.lifetime.")) {
      LLVMInstructionEraseFromParent(user);
      continue;
    }
    LLVMBuilderRef builder = ir_builder_before(user);
    LLVMSetOperand(
        user, ir_operand_index(use),
        build_offset(builder, frame_load_pointer(builder, variable), number(local, offset)));
    LLVMDisposeBuilder(builder);
  }
  LLVMInstructionEraseFromParent(local);
}

static bool reaches_itself(const struct recursion *recursion, LLVMValueRef subroutine) {
  struct ir_list parts = flatten_parts_of(recursion->flattening, subroutine);
  bool is_reached = false;
  IR_EACH (part, parts)
    IR_EACH_INSTRUCTION (at, part)
      is_reached = is_reached || flatten_subroutine_of(recursion->flattening, at) == subroutine;
  ir_list_free(&parts);
  return is_reached;
}

/* A subroutine that is not recursive runs only once at a time, so its arrays stay on the stack. */
static void lay_out_frame(struct recursion *recursion, LLVMValueRef function,
                          LLVMValueRef subroutine) {
  ir_run_llvm_passes_on(subroutine, "unreachableblockelim,sroa");
  LLVMModuleRef module = LLVMGetGlobalParent(function);
  struct ir_list locals = {0};
  bool is_recursive = reaches_itself(recursion, subroutine);
  IR_EACH_INSTRUCTION (at, subroutine) {
    if (is_recursive && LLVMIsAAllocaInst(at) && local_is_static(at))
      ir_list_add(&locals, at);
    /* These hold within one call, but now all calls run the same instructions. */
    LLVMSetMetadata(at, ir_metadata_kind(module, "alias.scope"), NULL);
    LLVMSetMetadata(at, ir_metadata_kind(module, "noalias"), NULL);
  }
  struct ir_list saved = demote_values(recursion, subroutine);
  IR_EACH (variable, saved)
    ir_list_add(&locals, variable);
  ir_list_free(&saved);
  uint64_t size = LLVMABISizeOfType(ir_layout_of(function), frame_header_type(function));
  unsigned alignment = LLVMABIAlignmentOfType(ir_layout_of(function), frame_header_type(function));
  IR_EACH (local, locals) {
    uint64_t offset = align_up(size, LLVMGetAlignment(local));
    size = offset + local_size(local);
    alignment = LLVMGetAlignment(local) > alignment ? LLVMGetAlignment(local) : alignment;
    move_to_frame(local, offset);
  }
  ir_list_free(&locals);
  ir_map_set(&recursion->frame_sizes, subroutine, size);
  if (alignment > recursion->alignment)
    recursion->alignment = alignment;
}

/* The variables of one region's copy, and each subroutine's code in it. */
struct stack {
  LLVMValueRef newest, top, end;
  struct ir_list subroutines, entries, switches; /* in the same order; each entry is a cut */
};

static LLVMValueRef add_pointer_variable(LLVMValueRef function) {
  return ir_strip_casts(ir_add_local(function, frame_pointer_type(function), 0));
}

static void allocate_stack(const struct recursion *recursion, LLVMValueRef copy,
                           struct stack *stack) {
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(copy));
  stack->newest = add_pointer_variable(copy);
  stack->top = add_pointer_variable(copy);
  stack->end = add_pointer_variable(copy);
  LLVMValueRef first = ir_first_instruction(copy);
  while (LLVMIsAAllocaInst(first))
    first = LLVMGetNextInstruction(first);
  LLVMBuilderRef builder = ir_builder_before(first);
  LLVMValueRef size =
      ir_build_call(builder, "__lighter_room_for_frames", LLVMInt32TypeInContext(context), NULL, 0);
  LLVMValueRef block = LLVMBuildArrayAlloca(builder, LLVMInt8TypeInContext(context), size, "");
  LLVMSetAlignment(block, recursion->alignment);
  /* LLVM 22 gives such a block the wavefront's offset as its address, not the lane's. So the block
   * is only kept alive, and its address comes from the stack pointer. */
  LLVMTypeRef pointer = LLVMTypeOf(block);
  LLVMTypeRef keep = LLVMFunctionType(LLVMVoidTypeInContext(context), &pointer, 1, false);
  LLVMBuildCall2(builder, keep,
                 LLVMGetInlineAsm(keep, "", 0, "v", 1, true, false, LLVMInlineAsmDialectATT, false),
                 &block, 1, "");
  LLVMValueRef end = ir_build_call(builder, "llvm.stacksave.p5", pointer, NULL, 0);
  LLVMValueRef frames = build_offset(builder, end, LLVMBuildNeg(builder, size, ""));
  frames = ir_build_opaque(builder, frames, "=v,0");
  LLVMBuildStore(builder, frames, stack->newest);
  LLVMBuildStore(builder, frames, stack->top);
  LLVMBuildStore(builder, end, stack->end);
  LLVMDisposeBuilder(builder);
}

static LLVMValueRef build_cut(LLVMBuilderRef builder, LLVMContextRef context) {
  return ir_build_call(builder, CUT_FUNCTION, LLVMVoidTypeInContext(context), NULL, 0);
}

/* Adds a block that calls the subroutine, and then switches on the frame's call site. Nothing jumps
 * to it yet. */
static void add_entry(LLVMValueRef copy, LLVMValueRef subroutine, struct stack *stack) {
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(copy));
  LLVMBasicBlockRef entry = LLVMAppendBasicBlockInContext(context, copy, "subroutine");
  LLVMBasicBlockRef nowhere = LLVMAppendBasicBlockInContext(context, copy, "");
  LLVMBuilderRef builder = ir_builder_before(ir_first_instruction(copy));
  LLVMPositionBuilderAtEnd(builder, nowhere);
  LLVMBuildUnreachable(builder);
  LLVMPositionBuilderAtEnd(builder, entry);
  ir_list_add(&stack->entries, build_cut(builder, context));
  LLVMBuildCall2(builder, LLVMGlobalGetValueType(subroutine), subroutine, &stack->newest, 1, "");
  /* Every header begins with the same members, so the subroutine's own type will do. */
  LLVMValueRef site =
      frame_load_member(builder, frame_header_type(subroutine),
                        frame_load_pointer(builder, stack->newest), FRAME_CALL_SITE);
  ir_list_add(&stack->subroutines, subroutine);
  ir_list_add(&stack->switches, LLVMBuildSwitch(builder, site, nowhere, 0));
  LLVMDisposeBuilder(builder);
}

static void build_push(LLVMBuilderRef builder, const struct stack *stack, LLVMValueRef call,
                       uint64_t size, LLVMValueRef site) {
  LLVMTypeRef header = frame_header_type(ir_callee(call));
  LLVMValueRef frame = frame_load_pointer(builder, stack->top);
  LLVMValueRef top = build_offset(builder, frame, number(call, size));
  LLVMValueRef fits = LLVMBuildZExt(
      builder, LLVMBuildICmp(builder, LLVMIntULE, top, frame_load_pointer(builder, stack->end), ""),
      LLVMTypeOf(site), "");
  ir_build_call(builder, "__lighter_check_frame", LLVMVoidTypeInContext(LLVMGetTypeContext(header)),
                &fits, 1);
  frame_store_member(builder, header, frame, FRAME_OF_CALLER,
                     frame_load_pointer(builder, stack->newest));
  frame_store_member(builder, header, frame, FRAME_CALL_SITE, site);
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
    frame_store_member(builder, header, frame, FRAME_FIRST_ARGUMENT + i, LLVMGetOperand(call, i));
  LLVMBuildStore(builder, frame, stack->newest);
  LLVMBuildStore(builder, top, stack->top);
}

static void build_pop(LLVMBuilderRef builder, const struct stack *stack, LLVMValueRef call) {
  LLVMTypeRef header = frame_header_type(ir_callee(call));
  LLVMValueRef frame = frame_load_pointer(builder, stack->newest);
  if (LLVMGetFirstUse(call))
    LLVMReplaceAllUsesWith(call, frame_load_member(builder, header, frame, FRAME_RESULT));
  LLVMBuildStore(builder, frame_load_member(builder, header, frame, FRAME_OF_CALLER),
                 stack->newest);
  LLVMBuildStore(builder, frame, stack->top);
}

static void replace_with_jump(const struct recursion *recursion, const struct stack *stack,
                              LLVMValueRef call) {
  LLVMValueRef subroutine = flatten_subroutine_of(recursion->flattening, call);
  size_t index = 0;
  while (stack->subroutines.items[index] != subroutine)
    index++;
  LLVMValueRef choice = stack->switches.items[index];
  LLVMValueRef site = number(call, LLVMGetNumSuccessors(choice));
  LLVMBuilderRef builder = ir_builder_before(call);
  build_push(builder, stack, call,
             align_up(ir_map_get(&recursion->frame_sizes, subroutine), recursion->alignment), site);
  LLVMBasicBlockRef before, after = ir_split_block(call, &before);
  build_cut(builder, LLVMGetTypeContext(LLVMTypeOf(call)));
  build_pop(builder, stack, call);
  LLVMPositionBuilderAtEnd(builder, before);
  LLVMBuildBr(builder, LLVMGetInstructionParent(stack->entries.items[index]));
  LLVMDisposeBuilder(builder);
  LLVMAddCase(choice, site, after);
  LLVMInstructionEraseFromParent(call);
}

static bool calls_subroutine(const void *frame_sizes, LLVMValueRef call) {
  return ir_map_get(frame_sizes, ir_callee(call));
}

/* Turns allocas back into values, except the `saved` ones. Any return from a subroutine now seems
 * to lead to any caller, so each of those would need a phi in nearly every block. */
static void promote_unsaved(LLVMValueRef copy, struct ir_list saved) {
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(copy));
  LLVMBuilderRef builder =
      ir_builder_before(LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(copy)));
  LLVMValueRef escape = ir_build_call(builder, "lighter_escape", LLVMVoidTypeInContext(context),
                                      saved.items, (unsigned)saved.count);
  LLVMValueRef declaration = ir_callee(escape);
  LLVMDisposeBuilder(builder);
  ir_run_llvm_passes_on(copy, "unreachableblockelim,sroa");
  LLVMInstructionEraseFromParent(escape);
  LLVMDeleteFunction(declaration);
}

static void merge_subroutines(const struct recursion *recursion, struct ir_list parts) {
  LLVMValueRef copy = parts.items[0];
  struct stack stack = {0};
  struct ir_list saved = demote_values(recursion, copy); /* the copy itself needs no frame */
  allocate_stack(recursion, copy, &stack);
  for (size_t i = 1; i < parts.count; i++)
    add_entry(copy, parts.items[i], &stack);
  inline_chosen_calls(LLVMGetGlobalParent(copy), (struct ir_list){&copy, 1}, calls_subroutine,
                      &recursion->frame_sizes);
  struct ir_list calls = recursive_calls(recursion, copy);
  IR_EACH (call, calls)
    replace_with_jump(recursion, &stack, call);
  ir_list_free(&calls);
  promote_unsaved(copy, saved);
  ir_list_free(&saved);
  /* Regions are inlined later. This one stays a function, so that returning frees its frames. */
  ir_remove_attribute(copy, REGION_ATTRIBUTE);
  ir_list_free(&stack.subroutines);
  ir_list_free(&stack.entries);
  ir_list_free(&stack.switches);
}

void recursion_remove(const struct flattening *flattening, struct ir_list region_copies) {
  struct recursion recursion = {.flattening = flattening};
  for (size_t i = 0; i < flattening->subroutines.count; i++)
    lay_out_frame(&recursion, flattening->shared.members.items[i],
                  flattening->subroutines.items[i]);
  IR_EACH (copy, region_copies) {
    struct ir_list parts = flatten_parts_of(flattening, copy);
    if (parts.count > 1)
      merge_subroutines(&recursion, parts);
    ir_list_free(&parts);
  }
  ir_map_free(&recursion.frame_sizes);
}
