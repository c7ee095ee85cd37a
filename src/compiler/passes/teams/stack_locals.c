/* Puts the local variables that clang has globalised back on the stack.
 *
 * One GPU thread cannot reach another's stack, so clang allocates every local whose address is
 * taken with __kmpc_alloc_shared. That hides it from the optimiser. Each one of a fixed size
 * becomes an alloca, marked as shareable, and most then end up in registers. At the link,
 * kernel_modes.c moves those that another thread can really reach off the stack again. The mark
 * survives optimisation, since LLVM does not touch an alloca whose address escapes.
 *
 * Locals of run-time size call the runtime under another name. LLVM knows __kmpc_alloc_shared as an
 * allocator, and would assume that it does not touch the runtime's own variables. */
#include "compiler/passes/passes.h"
#include "compiler/passes/teams/runtime.h"

enum { USUAL_ALIGNMENT = 16, CACHE_LINE = 64 };

static unsigned larger(unsigned a, unsigned b) { return a > b ? a : b; }

/* The call does not say that a variable was declared with alignas, but its loads and stores do. Any
 * other use of the address is taken to need the alignment `assumed`. */
static unsigned alignment_of_uses(LLVMValueRef pointer, unsigned assumed) {
  unsigned alignment = 1;
  IR_EACH_USE (use, pointer) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAGetElementPtrInst(user) || LLVMIsAAddrSpaceCastInst(user))
      alignment = larger(alignment, alignment_of_uses(user, assumed));
    else if (LLVMIsALoadInst(user) || (LLVMIsAStoreInst(user) && ir_operand_index(use) == 1))
      alignment = larger(alignment, LLVMGetAlignment(user));
    else
      alignment = larger(alignment, assumed);
    for (unsigned i = 0; LLVMIsACallInst(user) && i < LLVMGetNumArgOperands(user); i++) {
      LLVMAttributeRef promised = ir_argument_attribute(user, i, "align");
      if (promised && LLVMGetOperand(user, i) == pointer)
        alignment = larger(alignment, (unsigned)LLVMGetEnumAttributeValue(promised));
    }
  }
  return alignment;
}

static void move_to_stack(LLVMValueRef call) {
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(call));
  struct ir_list frees = {0};
  IR_EACH_USE (use, call)
    if (ir_is_call_of(LLVMGetUser(use), "__kmpc_free_shared"))
      ir_list_add(&frees, LLVMGetUser(use));
  IR_EACH (free_call, frees)
    LLVMInstructionEraseFromParent(free_call);
  ir_list_free(&frees);

  uint64_t size = LLVMConstIntGetZExtValue(LLVMGetOperand(call, 0));
  /* A type's alignment divides its size, and callees rely on it without saying so here. */
  unsigned of_type = (unsigned)((size | CACHE_LINE) & -(size | CACHE_LINE));
  LLVMValueRef local =
      ir_add_local(ir_function_of(call), LLVMArrayType2(LLVMInt8TypeInContext(context), size),
                   larger(USUAL_ALIGNMENT, alignment_of_uses(call, of_type)));
  LLVMSetMetadata(ir_strip_casts(local), shareable_metadata_kind(call),
                  LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, NULL, 0)));
  LLVMReplaceAllUsesWith(call, local);
  LLVMInstructionEraseFromParent(call);
}

static void call_instead(LLVMValueRef call, const char *name) {
  LLVMBuilderRef builder = ir_builder_before(call);
  LLVMValueRef arguments[] = {LLVMGetOperand(call, 0), LLVMGetOperand(call, 1)};
  LLVMReplaceAllUsesWith(
      call, ir_build_call(builder, name, LLVMTypeOf(call), arguments, LLVMGetNumArgOperands(call)));
  LLVMDisposeBuilder(builder);
  LLVMInstructionEraseFromParent(call);
}

void lt_put_locals_on_stack(LLVMModuleRef module) {
  LLVMValueRef allocate = LLVMGetNamedFunction(module, "__kmpc_alloc_shared");
  if (!allocate || !LLVMIsDeclaration(allocate)) /* bitcode with another runtime in it */
    return;
  struct ir_list calls = ir_calls_of(allocate);
  IR_EACH (call, calls)
    if (LLVMIsAConstantInt(LLVMGetOperand(call, 0)))
      move_to_stack(call);
    else
      call_instead(call, "__lighter_allocate_local");
  ir_list_free(&calls);

  calls = ir_calls_of(LLVMGetNamedFunction(module, "__kmpc_free_shared"));
  IR_EACH (call, calls)
    call_instead(call, "__lighter_free_local");
  ir_list_free(&calls);
}
