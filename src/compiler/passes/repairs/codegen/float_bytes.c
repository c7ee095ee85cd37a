/* Repairs stores of part of a floating-point value's bits, for NVIDIA.
 *
 * LLVM stores the low bytes of a register with one instruction, such as `st.b8 [p], %rd1`, whatever
 * the register holds. But if floating-point arithmetic produced it, ptxas converts the value to an
 * integer first. Such stores come from a cast of the bits to an integer, and from a value that has
 * to be written in pieces, as in a packed struct. So there the pass copies each floating-point
 * value with a `mov` of bits, which costs nothing in the machine code. */
#include <string.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

/* Returns 0 for any type but a floating-point scalar. */
static unsigned float_size(LLVMTypeRef type) {
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  return kind == LLVMDoubleTypeKind                               ? 8
         : kind == LLVMFloatTypeKind                              ? 4
         : kind == LLVMHalfTypeKind || kind == LLVMBFloatTypeKind ? 2
                                                                  : 0;
}

static unsigned count_parts(LLVMTypeRef type) {
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  return kind == LLVMStructTypeKind   ? LLVMCountStructElementTypes(type)
         : kind == LLVMArrayTypeKind  ? (unsigned)LLVMGetArrayLength2(type)
         : kind == LLVMVectorTypeKind ? LLVMGetVectorSize(type)
                                      : 0;
}

/* Whether a value of this type, at an address of this alignment, may have a misaligned float. */
static bool is_split(LLVMTypeRef type, unsigned alignment) {
  if (!count_parts(type))
    return float_size(type) > alignment;
  if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
    return is_split(LLVMGetElementType(type), alignment);
  for (unsigned i = 0; i < count_parts(type); i++)
    if (is_split(LLVMStructGetTypeAtIndex(type, i), LLVMIsPackedStruct(type) ? 1 : alignment))
      return true;
  return false;
}

static LLVMValueRef build_move(LLVMBuilderRef builder, LLVMValueRef value) {
  static const char *const forms[][2] = {[2] = {"mov.b16 $0, $1;", "=h,h"},
                                         [4] = {"mov.b32 $0, $1;", "=r,r"},
                                         [8] = {"mov.b64 $0, $1;", "=l,l"}};
  LLVMTypeRef original = LLVMTypeOf(value);
  const char *text = forms[float_size(original)][0], *operands = forms[float_size(original)][1];
  LLVMTypeRef bits = LLVMIntTypeInContext(LLVMGetTypeContext(original), 8 * float_size(original));
  LLVMTypeRef type = LLVMFunctionType(bits, &bits, 1, false);
  LLVMValueRef code = LLVMGetInlineAsm(type, text, strlen(text), operands, strlen(operands), false,
                                       false, LLVMInlineAsmDialectATT, false);
  value = LLVMBuildBitCast(builder, value, bits, "");
  return LLVMBuildBitCast(builder, LLVMBuildCall2(builder, type, code, &value, 1, ""), original,
                          "");
}

static LLVMValueRef build_copy(LLVMBuilderRef builder, LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  if (float_size(type))
    return build_move(builder, value);
  if (!is_split(type, 1))
    return value;
  for (unsigned i = 0; i < count_parts(type); i++) {
    if (LLVMGetTypeKind(type) == LLVMVectorTypeKind) {
      LLVMValueRef index = LLVMConstInt(LLVMInt32TypeInContext(LLVMGetTypeContext(type)), i, false);
      LLVMValueRef part = build_copy(builder, LLVMBuildExtractElement(builder, value, index, ""));
      value = LLVMBuildInsertElement(builder, value, part, index, "");
    } else {
      LLVMValueRef part = build_copy(builder, LLVMBuildExtractValue(builder, value, i, ""));
      value = LLVMBuildInsertValue(builder, value, part, i, "");
    }
  }
  return value;
}

/* The back end passes arguments and results through memory, aligned as their types are. */
static void repair_operands(LLVMValueRef instruction) {
  enum { AMPLE = 8 };
  unsigned alignment = LLVMIsAStoreInst(instruction)     ? LLVMGetAlignment(instruction)
                       : LLVMIsABitCastInst(instruction) ? 1
                                                         : AMPLE;
  for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(instruction); i++) {
    LLVMValueRef value = LLVMGetOperand(instruction, i);
    if (!LLVMIsAInstruction(value) || !is_split(LLVMTypeOf(value), alignment))
      continue;
    LLVMBuilderRef builder = ir_builder_before(instruction);
    LLVMSetOperand(instruction, i, build_copy(builder, value));
    LLVMDisposeBuilder(builder);
  }
}

void lt_move_float_bytes(LLVMModuleRef module) {
  IR_EACH_FUNCTION (function, module)
    IR_EACH_INSTRUCTION (instruction, function)
      if (LLVMIsAStoreInst(instruction) || LLVMIsABitCastInst(instruction) ||
          LLVMIsACallInst(instruction) || LLVMIsAReturnInst(instruction))
        repair_operands(instruction);
}
