/* Replaces an alloca with memory elsewhere. On AMD a stack address is a 32-bit private pointer,
 * which cannot point anywhere else. So each use of a moved local is widened: rewritten to take the
 * generic pointer. */
#include "compiler/passes/teams/move_local.h"

#include <stdlib.h>
#include <string.h>

bool local_is_static(LLVMValueRef alloca) {
  return LLVMIsAConstantInt(LLVMGetOperand(alloca, 0)) &&
         LLVMGetInstructionParent(alloca) == LLVMGetEntryBasicBlock(ir_function_of(alloca));
}

uint64_t local_element_size(LLVMValueRef alloca) {
  return LLVMABISizeOfType(ir_layout_of(alloca), LLVMGetAllocatedType(alloca));
}

uint64_t local_size(LLVMValueRef static_alloca) {
  return local_element_size(static_alloca) *
         LLVMConstIntGetZExtValue(LLVMGetOperand(static_alloca, 0));
}

static struct ir_list users_of(LLVMValueRef value) {
  struct ir_list users = {0};
  IR_EACH_USE (use, value)
    ir_list_add(&users, LLVMGetUser(use));
  return users;
}

void local_move(LLVMValueRef alloca, LLVMValueRef pointer) {
  struct ir_list users = users_of(alloca);
  IR_EACH (user, users)
    if (ir_callee(user) && ir_name_starts(ir_callee(user), "llvm.lifetime."))
      LLVMInstructionEraseFromParent(user);
  ir_list_free(&users);
  LLVMBuilderRef builder = ir_builder_before(LLVMGetNextInstruction(pointer));
  LLVMReplaceAllUsesWith(alloca, LLVMBuildPointerCast(builder, pointer, LLVMTypeOf(alloca), ""));
  LLVMDisposeBuilder(builder);
  LLVMInstructionEraseFromParent(alloca);
}

/* Whether the value casts a generic pointer to a private one. */
static bool is_narrowing(LLVMValueRef value) {
  return LLVMIsAAddrSpaceCastInst(value) && ir_is_private_pointer(value);
}

static LLVMValueRef widened(LLVMBuilderRef builder, LLVMValueRef value) {
  if (!ir_is_private_pointer(value))
    return value;
  LLVMTypeRef generic =
      LLVMPointerTypeInContext(LLVMGetTypeContext(LLVMTypeOf(value)), IR_GENERIC_SPACE);
  return is_narrowing(value) ? LLVMGetOperand(value, 0)
                             : LLVMBuildAddrSpaceCast(builder, value, generic, "");
}

static LLVMValueRef widened_phi(LLVMBuilderRef builder, LLVMValueRef phi, LLVMTypeRef type) {
  LLVMValueRef wide = LLVMBuildPhi(builder, type, "");
  for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
    LLVMBasicBlockRef block = LLVMGetIncomingBlock(phi, i);
    LLVMPositionBuilderBefore(builder, LLVMGetBasicBlockTerminator(block));
    unsigned first = 0; /* a block that is listed twice must have the same value */
    while (LLVMGetIncomingBlock(phi, first) != block)
      first++;
    LLVMValueRef value = first < i ? LLVMGetIncomingValue(wide, first)
                                   : widened(builder, LLVMGetIncomingValue(phi, i));
    LLVMAddIncoming(wide, &value, &block, 1);
  }
  LLVMValueRef after = phi;
  while (LLVMIsAPHINode(after))
    after = LLVMGetNextInstruction(after);
  LLVMPositionBuilderBefore(builder, after);
  return wide;
}

static LLVMValueRef widened_intrinsic(LLVMBuilderRef builder, LLVMValueRef call,
                                      LLVMValueRef *operands) {
  bool is_fill = LLVMIsAMemSetInst(call);
  LLVMTypeRef types[] = {LLVMTypeOf(operands[0]), LLVMTypeOf(operands[is_fill ? 2 : 1]),
                         LLVMTypeOf(operands[2])};
  LLVMValueRef function =
      LLVMGetIntrinsicDeclaration(LLVMGetGlobalParent(ir_callee(call)),
                                  LLVMGetIntrinsicID(ir_callee(call)), types, is_fill ? 2 : 3);
  LLVMValueRef wide = LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function, operands,
                                     LLVMGetNumArgOperands(call), "");
  for (unsigned i = 0; i < 2; i++)
    if (ir_argument_attribute(call, i, "align"))
      LLVMAddCallSiteAttribute(wide, i + 1, ir_argument_attribute(call, i, "align"));
  return wide;
}

/* Builds the equivalent of `user` on generic pointers. Returns null if it has no such form. */
static LLVMValueRef widened_instruction(LLVMBuilderRef builder, LLVMValueRef user,
                                        LLVMValueRef pointer) {
  if (LLVMIsAPHINode(user))
    return widened_phi(builder, user, LLVMTypeOf(pointer));
  if (LLVMIsAAddrSpaceCastInst(user) || LLVMIsAPtrToIntInst(user) || LLVMIsAFreezeInst(user))
    return pointer;
  if (!LLVMIsAGetElementPtrInst(user) && !LLVMIsASelectInst(user) && !LLVMIsAICmpInst(user) &&
      !LLVMIsAMemIntrinsic(user))
    return NULL;
  unsigned count = (unsigned)LLVMGetNumOperands(user);
  LLVMValueRef *operands = (LLVMValueRef *)ir_allocate(count, sizeof(LLVMValueRef)), wide;
  for (unsigned i = 0; i < count; i++)
    operands[i] = widened(builder, LLVMGetOperand(user, i));
  if (LLVMIsAGetElementPtrInst(user))
    wide = LLVMBuildGEPWithNoWrapFlags(builder, LLVMGetGEPSourceElementType(user), operands[0],
                                       operands + 1, count - 1, "", LLVMGEPGetNoWrapFlags(user));
  else if (LLVMIsASelectInst(user))
    wide = LLVMBuildSelect(builder, operands[0], operands[1], operands[2], "");
  else if (LLVMIsAICmpInst(user))
    wide = LLVMBuildICmp(builder, LLVMGetICmpPredicate(user), operands[0], operands[1], "");
  else
    wide = widened_intrinsic(builder, user, operands);
  free((void *)operands);
  return wide;
}

static uint64_t size_of_argument(LLVMValueRef call, unsigned index) {
  static const char *const typed[] = {"byval", "byref", "sret"};
  for (size_t i = 0; i < sizeof typed / sizeof *typed; i++) {
    LLVMAttributeRef attribute = ir_argument_attribute(call, index, typed[i]);
    if (attribute)
      return LLVMABISizeOfType(ir_layout_of(call), LLVMGetTypeAttributeValue(attribute));
  }
  LLVMAttributeRef promised = ir_argument_attribute(call, index, "dereferenceable");
  return promised ? LLVMGetEnumAttributeValue(promised) : 0;
}

/* The parameter must be a private pointer, so the callee gets a copy on the stack. */
static void pass_copy(LLVMBuilderRef builder, LLVMValueRef call, unsigned index,
                      LLVMValueRef pointer) {
  enum { ALIGNMENT = 16 };
  uint64_t size = size_of_argument(call, index);
  if (!size)
    ir_refuse(call, "on AMD, an object that threads share cannot be passed by value here: pass a "
                    "reference");
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(call));
  LLVMValueRef bytes = LLVMConstInt(LLVMInt64TypeInContext(context), size, false);
  LLVMValueRef copy = ir_strip_casts(ir_add_local(
      ir_function_of(call), LLVMArrayType2(LLVMInt8TypeInContext(context), size), ALIGNMENT));
  LLVMBuildMemCpy(builder, copy, ALIGNMENT, pointer, 1, bytes);
  LLVMSetOperand(call, index, copy);
  LLVMSetTailCall(call, false);
  if (ir_argument_attribute(call, index, "byval") || ir_argument_attribute(call, index, "byref"))
    return;
  LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(call));
  LLVMBuildMemCpy(builder, pointer, 1, copy, ALIGNMENT, bytes);
}

static bool is_only_stored_to(LLVMValueRef pointer) {
  IR_EACH_USE (use, pointer) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAAddrSpaceCastInst(user)
            ? !is_only_stored_to(user)
            : !ir_is_hint(user) && (!LLVMIsAStoreInst(user) || !ir_operand_index(use)))
      return false;
  }
  return true;
}

/* clang keeps the address of a result or of a class parameter in a local, for the debugger. Nothing
 * reads that local, so it can hold null instead. */
static void drop_stored_address(LLVMValueRef store) {
  LLVMValueRef slot = LLVMIsAAllocaInst(ir_strip_casts(LLVMGetOperand(store, 1)));
  if (!slot || !is_only_stored_to(slot))
    ir_refuse(store, "on AMD, this code cannot share its variables with a parallel region: start "
                     "the region in a procedure of its own");
  LLVMSetOperand(store, 0, LLVMConstNull(LLVMTypeOf(LLVMGetOperand(store, 0))));
}

/* Rewrites one use of a narrowing cast to take `pointer`. Any new narrowing cast goes on
 * `pending`. */
static void widen_use(LLVMUseRef use, LLVMValueRef pointer, struct ir_list *pending) {
  LLVMValueRef user = LLVMGetUser(use);
  unsigned index = ir_operand_index(use);
  LLVMBuilderRef builder = ir_builder_before(user);
  LLVMValueRef wide = widened_instruction(builder, user, pointer);
  if (wide) {
    if (LLVMTypeOf(wide) != LLVMTypeOf(user))
      wide = LLVMBuildPointerCast(builder, wide, LLVMTypeOf(user), "");
    if (is_narrowing(wide))
      ir_list_add(pending, wide);
    LLVMReplaceAllUsesWith(user, wide);
    LLVMInstructionEraseFromParent(user);
  } else if (ir_is_hint(user) && !LLVMGetFirstUse(user)) {
    LLVMInstructionEraseFromParent(user);
  } else if (LLVMIsACallInst(user)) {
    pass_copy(builder, user, index, pointer);
  } else if (LLVMIsAStoreInst(user) && index == 0) {
    drop_stored_address(user);
  } else {
    LLVMSetOperand(user, index, pointer); /* the address of a load, a store or an atomic */
  }
  LLVMDisposeBuilder(builder);
}

void widen_private_pointers(LLVMValueRef function) {
  struct ir_list pending = {0};
  IR_EACH_INSTRUCTION (cast, function)
    if (is_narrowing(cast) && !LLVMIsAAllocaInst(ir_underlying_object(cast)))
      ir_list_add(&pending, cast);
  IR_EACH (cast, pending)
    for (LLVMUseRef use; (use = LLVMGetFirstUse(cast));)
      widen_use(use, LLVMGetOperand(cast, 0), &pending);
  IR_EACH (cast, pending)
    LLVMInstructionEraseFromParent(cast);
  ir_list_free(&pending);
}

void copy_stack_parameters(LLVMValueRef function) {
  enum { MAX_ALIGNMENT = 64 };
  static const char *const kinds[] = {"byval", "byref"};
  for (unsigned i = 0; i < LLVMCountParams(function); i++)
    for (size_t k = 0; k < sizeof kinds / sizeof *kinds; k++) {
      LLVMAttributeRef passing = LLVMGetEnumAttributeAtIndex(
          function, i + 1, LLVMGetEnumAttributeKindForName(kinds[k], strlen(kinds[k])));
      if (!passing)
        continue;
      LLVMValueRef parameter = LLVMGetParam(function, i);
      LLVMTypeRef type = LLVMGetTypeAttributeValue(passing);
      LLVMBuilderRef builder = ir_builder_before(ir_first_instruction(function));
      LLVMValueRef local = LLVMBuildAlloca(builder, type, "");
      LLVMSetAlignment(local, MAX_ALIGNMENT);
      LLVMReplaceAllUsesWith(parameter,
                             LLVMBuildPointerCast(builder, local, LLVMTypeOf(parameter), ""));
      LLVMTypeRef i64 = LLVMInt64TypeInContext(LLVMGetTypeContext(type));
      LLVMBuildMemCpy(builder, local, 1, parameter, 1,
                      LLVMConstInt(i64, LLVMABISizeOfType(ir_layout_of(function), type), false));
      LLVMDisposeBuilder(builder);
    }
}
