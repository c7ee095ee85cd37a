/* Repairs stores of part of a floating-point value's bits, for NVIDIA.
 *
 * LLVM stores the low bytes of a register with one instruction, such as `st.b8 [p], %rd1`, whatever
 * the register holds. But if floating-point arithmetic produced it, ptxas converts the value to an
 * integer first. Such stores come from a cast of the bits to a narrower integer, and from a value
 * that has to be written in pieces, as in a packed struct. So there the pass copies what is stored
 * with a `mov` of bits, which ptxas later removes. */
#include <string.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/common/set.h"
#include "compiler/passes/passes.h"

enum { WIDEST = 8 }; /* the bytes in a register */

/* Returns 0 for any type but a floating-point scalar. */
static unsigned float_size(LLVMTypeRef type) {
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  return kind == LLVMDoubleTypeKind                               ? 8
         : kind == LLVMFloatTypeKind                              ? 4
         : kind == LLVMHalfTypeKind || kind == LLVMBFloatTypeKind ? 2
                                                                  : 0;
}

/* Returns 0 for any type but an integer or floating-point scalar. */
static unsigned bit_width(LLVMTypeRef type) {
  return LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type)
                                                      : 8 * float_size(type);
}

static unsigned count_parts(LLVMTypeRef type) {
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  return kind == LLVMStructTypeKind   ? LLVMCountStructElementTypes(type)
         : kind == LLVMArrayTypeKind  ? (unsigned)LLVMGetArrayLength2(type)
         : kind == LLVMVectorTypeKind ? LLVMGetVectorSize(type)
                                      : 0;
}

/* Returns the size of the smallest piece in which a value of this type may be stored, at an address
 * of this alignment. */
static unsigned smallest_piece(LLVMTypeRef type, unsigned alignment) {
  if (LLVMGetTypeKind(type) == LLVMStructTypeKind) {
    for (unsigned i = 0; i < count_parts(type); i++)
      alignment = smallest_piece(LLVMStructGetTypeAtIndex(type, i), alignment);
    return LLVMIsPackedStruct(type) ? 1 : alignment;
  }
  if (count_parts(type))
    return smallest_piece(LLVMGetElementType(type), alignment);
  unsigned size = (bit_width(type) + 7) / 8, piece = size & -size;
  return piece && piece < alignment ? piece : alignment;
}

static bool has_float_wider_than(LLVMTypeRef type, unsigned size) {
  if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
    return count_parts(type) ? has_float_wider_than(LLVMGetElementType(type), size)
                             : float_size(type) > size;
  for (unsigned i = 0; i < count_parts(type); i++)
    if (has_float_wider_than(LLVMStructGetTypeAtIndex(type, i), size))
      return true;
  return false;
}

/* Whether the back end may find that the result is in an operand's register. */
static bool may_keep_register(LLVMValueRef instruction) {
  static const LLVMOpcode opcodes[] = {
      LLVMBitCast, LLVMTrunc, LLVMZExt,           LLVMSExt,          LLVMFreeze,
      LLVMPHI,     LLVMAnd,   LLVMExtractElement, LLVMInsertElement, LLVMShuffleVector,
      LLVMSelect,  LLVMOr,    LLVMExtractValue,   LLVMInsertValue,   LLVMXor};
  for (size_t i = 0; i < sizeof opcodes / sizeof *opcodes; i++)
    if (LLVMGetInstructionOpcode(instruction) == opcodes[i])
      return true;
  return false;
}

/* Returns the instructions whose result may be in the register of a float wider than `size`. */
static struct ir_set find_wider_floats(LLVMValueRef function, unsigned size) {
  struct ir_set found = {0};
  IR_EACH_INSTRUCTION (instruction, function)
    if (has_float_wider_than(LLVMTypeOf(instruction), size))
      ir_set_add(&found, instruction);
  IR_EACH (value, found.members)
    IR_EACH_USE (use, value)
      if (may_keep_register(LLVMGetUser(use)))
        ir_set_add(&found, LLVMGetUser(use));
  return found;
}

/* `value` is a scalar that fits in a register. */
static LLVMValueRef build_move(LLVMBuilderRef builder, LLVMValueRef value) {
  static const struct {
    unsigned width;
    const char *text, *operands;
  } forms[] = {{16, "mov.b16 $0, $1;", "=h,h"},
               {32, "mov.b32 $0, $1;", "=r,r"},
               {64, "mov.b64 $0, $1;", "=l,l"}};
  LLVMTypeRef original = LLVMTypeOf(value);
  LLVMContextRef context = LLVMGetTypeContext(original);
  unsigned width = bit_width(original), form = (width > 16) + (width > 32);
  LLVMTypeRef bits = LLVMIntTypeInContext(context, width);
  LLVMTypeRef whole = LLVMIntTypeInContext(context, forms[form].width);
  LLVMTypeRef type = LLVMFunctionType(whole, &whole, 1, false);
  LLVMValueRef code =
      LLVMGetInlineAsm(type, forms[form].text, strlen(forms[form].text), forms[form].operands,
                       strlen(forms[form].operands), false, false, LLVMInlineAsmDialectATT, false);
  value = LLVMBuildZExt(builder, LLVMBuildBitCast(builder, value, bits, ""), whole, "");
  value = LLVMBuildCall2(builder, type, code, &value, 1, "");
  return LLVMBuildBitCast(builder, LLVMBuildTrunc(builder, value, bits, ""), original, "");
}

static LLVMValueRef build_copy(LLVMBuilderRef builder, LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  LLVMContextRef context = LLVMGetTypeContext(type);
  if (bit_width(type) > 8 * WIDEST) {
    unsigned words = (bit_width(type) - 1) / (8 * WIDEST) + 1;
    LLVMTypeRef whole = LLVMIntTypeInContext(context, words * 8 * WIDEST);
    value = LLVMBuildBitCast(builder, LLVMBuildZExt(builder, value, whole, ""),
                             LLVMVectorType(LLVMInt64TypeInContext(context), words), "");
    value = LLVMBuildBitCast(builder, build_copy(builder, value), whole, "");
    return LLVMBuildTrunc(builder, value, type, "");
  }
  if (bit_width(type))
    return build_move(builder, value);
  for (unsigned i = 0; i < count_parts(type); i++) {
    if (LLVMGetTypeKind(type) == LLVMVectorTypeKind) {
      LLVMValueRef index = LLVMConstInt(LLVMInt32TypeInContext(context), i, false);
      LLVMValueRef part = build_copy(builder, LLVMBuildExtractElement(builder, value, index, ""));
      value = LLVMBuildInsertElement(builder, value, part, index, "");
    } else {
      LLVMValueRef part = build_copy(builder, LLVMBuildExtractValue(builder, value, i, ""));
      value = LLVMBuildInsertValue(builder, value, part, i, "");
    }
  }
  return value;
}

/* Nothing may come between the two. A call's result has no type that ptxas knows of anyway. */
static bool follows_musttail_call(LLVMValueRef at) {
  LLVMValueRef call = LLVMIsACallInst(LLVMGetPreviousInstruction(at));
  return call && LLVMGetTailCallKind(call) == LLVMTailCallKindMustTail;
}

/* The back end passes arguments and results through memory too, aligned as their types are. */
static unsigned count_stored_operands(LLVMValueRef at) {
  if (LLVMIsAStoreInst(at))
    return 1;
  if (LLVMIsAReturnInst(at))
    return follows_musttail_call(at) ? 0 : (unsigned)LLVMGetNumOperands(at);
  bool is_real_call =
      LLVMIsACallInst(at) && !LLVMIsAIntrinsicInst(at) && !LLVMIsAInlineAsm(LLVMGetCalledValue(at));
  return is_real_call ? LLVMGetNumArgOperands(at) : 0;
}

/* Repairs the stores whose smallest piece has this size. */
static void repair(LLVMValueRef function, unsigned piece) {
  struct ir_set floats = find_wider_floats(function, piece);
  IR_EACH_INSTRUCTION (at, function)
    for (unsigned i = 0; i < count_stored_operands(at); i++) {
      LLVMValueRef value = LLVMGetOperand(at, i);
      unsigned alignment = LLVMIsAStoreInst(at) ? LLVMGetAlignment(at) : WIDEST;
      if (!ir_set_has(&floats, value) || smallest_piece(LLVMTypeOf(value), alignment) != piece)
        continue;
      LLVMBuilderRef builder = ir_builder_before(at);
      LLVMSetOperand(at, i, build_copy(builder, value));
      LLVMDisposeBuilder(builder);
    }
  ir_set_free(&floats);
}

void lt_move_float_bytes(LLVMModuleRef module) {
  IR_EACH_FUNCTION (function, module)
    for (unsigned piece = 1; piece < WIDEST; piece *= 2)
      repair(function, piece);
}
