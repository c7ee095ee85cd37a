/* Repairs maths intrinsics that a GPU's back end crashes on or only approximates.
 *
 * `llvm.sin`, `llvm.pow`, `frem` and their like come from __builtin_sin, from flang and from the
 * optimiser. A CPU's back end calls libm for them. A GPU's has no libm to call, so this pass calls
 * the vendor's, element by element for vectors and through float for the 16-bit types.
 *
 * It runs at the link, so each file's optimiser has had the chance to fold them. The link's own
 * optimiser makes such intrinsics only out of others, so none reappears. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

enum { MAX_OPERANDS = 2, MAX_NAME_LENGTH = 32 };

struct operation {
  const char *name; /* between "llvm." and the types */
  /* Builds the operation for one float or double. */
  LLVMValueRef (*build)(LLVMBuilderRef, const char *name, LLVMValueRef *operands, unsigned count);
  unsigned targets;
};

static LLVMModuleRef module_of(LLVMBuilderRef builder) {
  return LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
}

static LLVMValueRef call_vendor(LLVMBuilderRef builder, const char *name, LLVMValueRef *operands,
                                unsigned count) {
  LLVMModuleRef module = module_of(builder);
  LLVMTypeRef type = LLVMTypeOf(operands[0]);
  bool is_float = LLVMGetTypeKind(type) == LLVMFloatTypeKind;
  char symbol[MAX_NAME_LENGTH];
  if (ir_target_of(module) == IR_AMD) {
    snprintf(symbol, sizeof symbol, "__ocml_%s_f%d", name, is_float ? 32 : 64);
    return ir_build_call(builder, symbol, type, operands, count);
  }
  snprintf(symbol, sizeof symbol, "__nv_%s%s", name, is_float ? "f" : "");
  /* clang gives each file a private copy, which the optimiser may have specialised for its
   * callers. */
  LLVMValueRef copy = LLVMGetNamedFunction(module, symbol);
  if (copy && !LLVMIsDeclaration(copy))
    LLVMSetValueName2(copy, "libdevice_copy", strlen("libdevice_copy"));
  return ir_build_call(builder, symbol, type, operands, count);
}

static LLVMValueRef call_intrinsic(LLVMBuilderRef builder, const char *name, LLVMValueRef *operands,
                                   unsigned count) {
  char symbol[MAX_NAME_LENGTH];
  snprintf(symbol, sizeof symbol, "llvm.%s", name);
  return ir_build_intrinsic(builder, symbol, operands, count);
}

/* lround and lrint, without the conversion to an integer. */
static LLVMValueRef build_rounding(LLVMBuilderRef builder, const char *name, LLVMValueRef *operands,
                                   unsigned count) {
  return call_intrinsic(builder, strchr(name, 'r'), operands, count);
}

static LLVMValueRef multiply_out(LLVMBuilderRef builder, LLVMValueRef base, int64_t exponent) {
  LLVMValueRef one = LLVMConstReal(LLVMTypeOf(base), 1), product = one;
  for (uint64_t bits = exponent < 0 ? -(uint64_t)exponent : (uint64_t)exponent; bits; bits /= 2) {
    if (bits % 2)
      product = product == one ? base : LLVMBuildFMul(builder, product, base, "");
    if (bits > 1)
      base = LLVMBuildFMul(builder, base, base, "");
  }
  return exponent < 0 ? LLVMBuildFDiv(builder, one, product, "") : product;
}

/* The libraries take an exponent as an int. */
static LLVMValueRef clamp_to_int(LLVMBuilderRef builder, LLVMValueRef number) {
  LLVMTypeRef type = LLVMTypeOf(number), int32 = LLVMInt32TypeInContext(LLVMGetTypeContext(type));
  for (int sign = -1; sign <= 1 && LLVMGetIntTypeWidth(type) > 32; sign += 2) {
    LLVMValueRef limit = LLVMConstInt(type, (uint64_t)((int64_t)sign * INT32_MAX), true);
    LLVMValueRef is_past =
        LLVMBuildICmp(builder, sign < 0 ? LLVMIntSLT : LLVMIntSGT, number, limit, "");
    number = LLVMBuildSelect(builder, is_past, limit, number, "");
  }
  return LLVMBuildIntCast2(builder, number, int32, true, "");
}

static LLVMValueRef build_with_exponent(LLVMBuilderRef builder, const char *name,
                                        LLVMValueRef *operands, unsigned count) {
  operands[1] = clamp_to_int(builder, operands[1]);
  if (!strcmp(name, "powi") && LLVMIsAConstantInt(operands[1]))
    return multiply_out(builder, operands[0], LLVMConstIntGetSExtValue(operands[1]));
  /* ldexp is left to AMD's back end, so only powi has another name there. */
  bool is_amd = ir_target_of(module_of(builder)) == IR_AMD;
  return call_vendor(builder, is_amd ? "pown" : name, operands, count);
}

/* The first of modf's two results. */
static LLVMValueRef build_fraction(LLVMBuilderRef builder, const char *name, LLVMValueRef *operands,
                                   unsigned count) {
  (void)name;
  LLVMValueRef x = operands[0], whole = call_intrinsic(builder, "trunc", operands, count);
  LLVMValueRef is_whole = LLVMBuildFCmp(builder, LLVMRealOEQ, x, whole, ""); /* or infinite */
  LLVMValueRef parts[] = {LLVMBuildSelect(builder, is_whole, LLVMConstNull(LLVMTypeOf(x)),
                                          LLVMBuildFSub(builder, x, whole, ""), ""),
                          x};
  return call_intrinsic(builder, "copysign", parts, 2);
}

/* An intrinsic with two results has a second entry here, for the second. */
static const struct {
  const char *name;
  struct operation results[2];
} pairs[] = {
    {"sincos", {{"sin", call_vendor, IR_GPU}, {"cos", call_vendor, IR_GPU}}},
    {"sincospi", {{"sinpi", call_vendor, IR_GPU}, {"cospi", call_vendor, IR_GPU}}},
    {"modf", {{"modf", build_fraction, IR_GPU}, {"trunc", call_intrinsic, IR_GPU}}},
};

static const struct operation operations[] = {
    {"acos", call_vendor, IR_GPU},         {"asin", call_vendor, IR_GPU},
    {"atan", call_vendor, IR_GPU},         {"atan2", call_vendor, IR_GPU},
    {"cos", call_vendor, IR_GPU},          {"cosh", call_vendor, IR_GPU},
    {"exp", call_vendor, IR_GPU},          {"exp10", call_vendor, IR_GPU},
    {"exp2", call_vendor, IR_GPU},         {"log", call_vendor, IR_GPU},
    {"log10", call_vendor, IR_GPU},        {"log2", call_vendor, IR_GPU},
    {"pow", call_vendor, IR_GPU},          {"sin", call_vendor, IR_GPU},
    {"sinh", call_vendor, IR_GPU},         {"tan", call_vendor, IR_GPU},
    {"tanh", call_vendor, IR_GPU},         {"ldexp", build_with_exponent, IR_NVIDIA},
    {"powi", build_with_exponent, IR_GPU}, {"llrint", build_rounding, IR_GPU},
    {"llround", build_rounding, IR_GPU},   {"lrint", build_rounding, IR_GPU},
    {"lround", build_rounding, IR_GPU},
};

/* NVIDIA's back end computes x - trunc(x / y) * y, which is wrong for a large quotient. */
static const struct operation frem = {"fmod", call_vendor, IR_NVIDIA};

static bool is_intrinsic(LLVMValueRef function, const char *name) {
  const char *rest = ir_name(function) + strlen("llvm.");
  return !strncmp(rest, name, strlen(name)) && rest[strlen(name)] == '.';
}

static LLVMTypeRef element_type(LLVMTypeRef type) {
  return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

/* AMD's library is itself written with the intrinsics that its back end has instructions for. The
 * types wider than double are left to long_double.c. */
static bool needs_repair(LLVMValueRef instruction) {
  LLVMTypeKind kind = LLVMGetTypeKind(element_type(LLVMTypeOf(LLVMGetOperand(instruction, 0))));
  return kind != LLVMX86_FP80TypeKind && kind != LLVMFP128TypeKind &&
         !ir_name_starts(ir_function_of(instruction), "__ocml");
}

static LLVMValueRef build_scalar(LLVMBuilderRef builder, const struct operation *operation,
                                 LLVMValueRef *operands, unsigned count, LLVMTypeRef type) {
  for (unsigned i = 0; i < count; i++) {
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(operands[i]));
    if (kind == LLVMHalfTypeKind || kind == LLVMBFloatTypeKind)
      operands[i] = LLVMBuildFPExt(builder, operands[i],
                                   LLVMFloatTypeInContext(LLVMGetTypeContext(type)), "");
  }
  LLVMValueRef result = operation->build(builder, operation->name, operands, count);
  return LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMBuildFPToSI(builder, result, type, "")
                                                      : LLVMBuildFPCast(builder, result, type, "");
}

static LLVMValueRef build(LLVMBuilderRef builder, const struct operation *operation,
                          LLVMValueRef instruction, LLVMTypeRef type) {
  unsigned count = LLVMIsACallInst(instruction) ? LLVMGetNumArgOperands(instruction) : 2;
  bool is_vector = LLVMGetTypeKind(type) == LLVMVectorTypeKind;
  LLVMValueRef result = LLVMGetPoison(type), operands[MAX_OPERANDS] = {0};
  for (unsigned lane = 0; lane < (is_vector ? LLVMGetVectorSize(type) : 1); lane++) {
    LLVMValueRef index = LLVMConstInt(LLVMInt32TypeInContext(LLVMGetTypeContext(type)), lane, 0);
    for (unsigned i = 0; i < count; i++) {
      operands[i] = LLVMGetOperand(instruction, i);
      if (LLVMGetTypeKind(LLVMTypeOf(operands[i])) == LLVMVectorTypeKind)
        operands[i] = LLVMBuildExtractElement(builder, operands[i], index, "");
    }
    LLVMValueRef element = build_scalar(builder, operation, operands, count, element_type(type));
    result = is_vector ? LLVMBuildInsertElement(builder, result, element, index, "") : element;
  }
  return result;
}

/* `results` has an entry for each member if the instructions return pairs. Frees the list. */
static void replace(struct ir_list instructions, const struct operation *results, bool are_pairs) {
  IR_EACH (instruction, instructions) {
    if (!needs_repair(instruction))
      continue;
    LLVMBuilderRef builder = ir_builder_before(instruction);
    LLVMTypeRef type = LLVMTypeOf(instruction);
    LLVMValueRef value = LLVMGetPoison(type);
    if (!are_pairs)
      value = build(builder, results, instruction, type);
    else
      for (unsigned i = 0; i < 2; i++)
        value = LLVMBuildInsertValue(
            builder, value,
            build(builder, results + i, instruction, LLVMStructGetTypeAtIndex(type, i)), i, "");
    LLVMDisposeBuilder(builder);
    LLVMReplaceAllUsesWith(instruction, value);
    LLVMInstructionEraseFromParent(instruction);
  }
  ir_list_free(&instructions);
}

void lt_lower_maths_intrinsics(LLVMModuleRef module) {
  enum ir_target target = ir_target_of(module);
  struct ir_list remainders = {0};
  IR_EACH_FUNCTION (function, module) {
    if (target & frem.targets)
      IR_EACH_INSTRUCTION (instruction, function)
        if (LLVMGetInstructionOpcode(instruction) == LLVMFRem)
          ir_list_add(&remainders, instruction);
    if (!LLVMGetIntrinsicID(function))
      continue;
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++)
      if ((target & operations[i].targets) && is_intrinsic(function, operations[i].name))
        replace(ir_calls_of(function), &operations[i], false);
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
      if (is_intrinsic(function, pairs[i].name))
        replace(ir_calls_of(function), pairs[i].results, true);
  }
  replace(remainders, &frem, false);
}
