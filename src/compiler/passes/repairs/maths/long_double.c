/* Repairs arithmetic on long double and __float128, on which both GPU back ends crash.
 *
 * clang refuses these types in a user's code for NVIDIA, but not in system headers such as
 * <random>, and not for AMD. The values keep the host's format, so that mapped data needs no
 * conversion, and each operation becomes a call of the device's support library "wide_float".
 * Functions that the library lacks are refused. NVIDIA's back end cannot even move an x86_fp80, so
 * those become integers, in variables too. That back end also cannot convert between __int128 and
 * any floating-point type, so the library does that too. */
#include <float.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/common/library.h"
#include "compiler/passes/passes.h"
#include "device/support/formats.h"

static enum lt_number_format format_of(LLVMTypeRef type) {
  // clang-format off
  switch (LLVMGetTypeKind(type)) {
  case LLVMBFloatTypeKind: return LT_FORMAT_BFLOAT;
  case LLVMHalfTypeKind: return LT_FORMAT_HALF;
  case LLVMFloatTypeKind: return LT_FORMAT_FLOAT;
  case LLVMDoubleTypeKind: return LT_FORMAT_DOUBLE;
  case LLVMX86_FP80TypeKind: return LT_FORMAT_X87;
  case LLVMFP128TypeKind: return LT_FORMAT_QUAD;
  default: return LT_FORMAT_UNSIGNED;
  }
  // clang-format on
}

static bool is_wide(LLVMValueRef value) { return format_of(LLVMTypeOf(value)) >= LT_FORMAT_X87; }

static bool is_int128(LLVMValueRef value) {
  return LLVMTypeOf(value) == LLVMInt128TypeInContext(LLVMGetTypeContext(LLVMTypeOf(value)));
}

static bool converts_int128(LLVMValueRef instruction) {
  if (LLVMIsASIToFPInst(instruction) || LLVMIsAUIToFPInst(instruction))
    return is_int128(LLVMGetOperand(instruction, 0));
  return is_int128(instruction) &&
         (LLVMIsAFPToSIInst(instruction) || LLVMIsAFPToUIInst(instruction) ||
          (ir_callee(instruction) && ir_name_starts(ir_callee(instruction), "llvm.fptosi.sat.")));
}

static bool involves_wide(LLVMValueRef instruction) {
  for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
    if (is_wide(LLVMGetOperand(instruction, (unsigned)i)))
      return true;
  return is_wide(instruction) || converts_int128(instruction);
}

static LLVMTypeRef integer_like(LLVMTypeRef type) {
  enum lt_number_format format = format_of(type);
  unsigned width = format == LT_FORMAT_QUAD     ? 128
                   : format == LT_FORMAT_X87    ? 80
                   : format == LT_FORMAT_DOUBLE ? 64
                   : format == LT_FORMAT_FLOAT  ? 32
                                                : 16;
  return format ? LLVMIntTypeInContext(LLVMGetTypeContext(type), width) : type;
}

static LLVMValueRef as_integer(LLVMBuilderRef builder, LLVMValueRef value) {
  return LLVMBuildBitCast(builder, value, integer_like(LLVMTypeOf(value)), "");
}

/* The library takes and returns every number as 128 bits. */
static LLVMValueRef to_bits(LLVMBuilderRef builder, LLVMValueRef value, bool is_signed) {
  LLVMTypeRef bits = LLVMInt128TypeInContext(LLVMGetTypeContext(LLVMTypeOf(value)));
  return LLVMBuildIntCast2(builder, as_integer(builder, value), bits, is_signed, "");
}

static LLVMValueRef from_bits(LLVMBuilderRef builder, LLVMValueRef bits, LLVMTypeRef type) {
  return LLVMBuildBitCast(builder, LLVMBuildIntCast2(builder, bits, integer_like(type), false, ""),
                          type, "");
}

static LLVMValueRef format_value(LLVMTypeRef type, bool is_signed) {
  return LLVMConstInt(LLVMInt32TypeInContext(LLVMGetTypeContext(type)),
                      format_of(type) ? format_of(type) : is_signed, false);
}

static LLVMValueRef call_library(LLVMBuilderRef builder, const char *name, LLVMValueRef *arguments,
                                 unsigned count) {
  return ir_build_call(builder, name, LLVMTypeOf(arguments[0]), arguments, count);
}

static LLVMValueRef convert(LLVMBuilderRef builder, LLVMValueRef cast) {
  LLVMValueRef x = LLVMGetOperand(cast, 0);
  bool is_signed = LLVMIsASIToFPInst(cast);
  LLVMValueRef arguments[] = {to_bits(builder, x, is_signed),
                              format_value(LLVMTypeOf(x), is_signed),
                              format_value(LLVMTypeOf(cast), true)};
  return from_bits(builder, call_library(builder, "__lighter_wide_convert", arguments, 3),
                   LLVMTypeOf(cast));
}

/* `y` is null for a function of one number. */
static LLVMValueRef compute(LLVMBuilderRef builder, const char *name, LLVMValueRef x,
                            LLVMValueRef y) {
  LLVMValueRef format = format_value(LLVMTypeOf(x), false);
  LLVMValueRef arguments[] = {to_bits(builder, x, false), y ? to_bits(builder, y, false) : format,
                              format};
  return from_bits(builder, call_library(builder, name, arguments, y ? 3 : 2), LLVMTypeOf(x));
}

static LLVMValueRef compare(LLVMBuilderRef builder, LLVMRealPredicate predicate, LLVMValueRef x,
                            LLVMValueRef y) {
  LLVMValueRef outcome = as_integer(builder, compute(builder, "__lighter_wide_compare", x, y));
  return LLVMBuildIsNotNull(
      builder, LLVMBuildAnd(builder, outcome, LLVMConstInt(LLVMTypeOf(outcome), predicate, 0), ""),
      "");
}

/* Returns `x`, with its sign flipped if the sign bit of `y` is set. */
static LLVMValueRef flip_sign(LLVMBuilderRef builder, LLVMValueRef x, LLVMValueRef y) {
  LLVMValueRef mask = as_integer(builder, LLVMConstReal(LLVMTypeOf(x), -0.0));
  LLVMValueRef sign = LLVMBuildAnd(builder, as_integer(builder, y), mask, "");
  return LLVMBuildBitCast(builder, LLVMBuildXor(builder, as_integer(builder, x), sign, ""),
                          LLVMTypeOf(x), "");
}

static LLVMValueRef negate(LLVMBuilderRef builder, LLVMValueRef x) {
  return flip_sign(builder, x, LLVMConstReal(LLVMTypeOf(x), -1));
}

/* <random> takes the logarithm of a constant for each number that it draws, and LLVM does not fold
 * that, so this does. The compiler's own long double has the same format as the program's host. */
static LLVMValueRef logarithm(LLVMBuilderRef builder, LLVMValueRef x) {
  if (!LLVMIsAConstantFP(x) || format_of(LLVMTypeOf(x)) != LDBL_MANT_DIG)
    return compute(builder, "__lighter_wide_log", x, NULL);
  union {
    uint64_t words[2];
    long double value;
  } number;
  LLVMValueRef bits = to_bits(builder, x, false);
  LLVMTypeRef word = LLVMInt64TypeInContext(LLVMGetTypeContext(LLVMTypeOf(x)));
  for (uint64_t i = 0; i < 2; i++)
    number.words[i] = LLVMConstIntGetZExtValue(LLVMBuildTrunc(
        builder, LLVMBuildLShr(builder, bits, LLVMConstInt(LLVMTypeOf(bits), 64 * i, 0), ""), word,
        ""));
  number.value = logl(number.value);
  return from_bits(builder, LLVMConstIntOfArbitraryPrecision(LLVMTypeOf(bits), 2, number.words),
                   LLVMTypeOf(x));
}

static LLVMValueRef build_function(LLVMBuilderRef builder, LLVMValueRef call) {
  LLVMValueRef callee = ir_callee(call), x = LLVMGetOperand(call, 0);
  if (!callee || !LLVMIsDeclaration(callee))
    return NULL;
  if (converts_int128(call))
    return convert(builder, call);
  if (ir_name_starts(callee, "llvm.fmuladd."))
    return compute(builder, "__lighter_wide_add",
                   compute(builder, "__lighter_wide_multiply", x, LLVMGetOperand(call, 1)),
                   LLVMGetOperand(call, 2));
  if (ir_name_starts(callee, "llvm.fabs."))
    return flip_sign(builder, x, x);
  if (ir_name_starts(callee, "llvm.copysign."))
    return flip_sign(builder, flip_sign(builder, x, x), LLVMGetOperand(call, 1));
  if (ir_name_starts(callee, "llvm.sqrt.") || ir_is_call_of(call, "sqrtl"))
    return compute(builder, "__lighter_wide_sqrt", x, NULL);
  if (ir_name_starts(callee, "llvm.log.") || ir_is_call_of(call, "logl"))
    return logarithm(builder, x);
  ir_refuse(call, "a GPU has no %s for numbers wider than double; convert its arguments to double",
            ir_name(callee));
  return NULL;
}

static LLVMValueRef build_phi(LLVMBuilderRef builder, LLVMValueRef phi) {
  LLVMValueRef bits = LLVMBuildPhi(builder, integer_like(LLVMTypeOf(phi)), "");
  for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
    LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i);
    unsigned first = 0; /* a block may be named twice, but with one value */
    while (LLVMGetIncomingBlock(phi, first) != from)
      first++;
    LLVMPositionBuilderBefore(builder, LLVMGetBasicBlockTerminator(from));
    LLVMValueRef value = first < i ? LLVMGetIncomingValue(bits, first)
                                   : as_integer(builder, LLVMGetIncomingValue(phi, i));
    LLVMAddIncoming(bits, &value, &from, 1);
  }
  LLVMValueRef after = phi;
  while (LLVMIsAPHINode(after))
    after = LLVMGetNextInstruction(after);
  LLVMPositionBuilderBefore(builder, after);
  return LLVMBuildBitCast(builder, bits, LLVMTypeOf(phi), "");
}

static LLVMValueRef build_load(LLVMBuilderRef builder, LLVMValueRef load) {
  LLVMValueRef bits =
      LLVMBuildLoad2(builder, integer_like(LLVMTypeOf(load)), LLVMGetOperand(load, 0), "");
  LLVMSetAlignment(bits, LLVMGetAlignment(load));
  LLVMSetVolatile(bits, LLVMGetVolatile(load));
  LLVMSetOrdering(bits, LLVMGetOrdering(load));
  return LLVMBuildBitCast(builder, bits, LLVMTypeOf(load), "");
}

/* Builds the instruction's replacement. Returns null if the instruction stays. */
static LLVMValueRef build(LLVMBuilderRef builder, LLVMValueRef instruction) {
  LLVMValueRef x = LLVMGetOperand(instruction, 0);
  LLVMValueRef y = LLVMGetNumOperands(instruction) > 1 ? LLVMGetOperand(instruction, 1) : NULL;
  // clang-format off
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMFAdd: return compute(builder, "__lighter_wide_add", x, y);
  case LLVMFSub: return compute(builder, "__lighter_wide_add", x, negate(builder, y));
  case LLVMFMul: return compute(builder, "__lighter_wide_multiply", x, y);
  case LLVMFDiv: return compute(builder, "__lighter_wide_divide", x, y);
  case LLVMFNeg: return negate(builder, x);
  case LLVMFCmp: return compare(builder, LLVMGetFCmpPredicate(instruction), x, y);
  case LLVMFPExt: case LLVMFPTrunc: case LLVMSIToFP: case LLVMUIToFP: case LLVMFPToSI:
  case LLVMFPToUI: return convert(builder, instruction);
  case LLVMCall: return build_function(builder, instruction);
  case LLVMPHI: return build_phi(builder, instruction);
  case LLVMLoad: return build_load(builder, instruction);
  // clang-format on
  case LLVMStore:
    LLVMSetOperand(instruction, 0, as_integer(builder, x));
    return NULL;
  case LLVMSelect:
    y = as_integer(builder, y);
    y = LLVMBuildSelect(builder, x, y, as_integer(builder, LLVMGetOperand(instruction, 2)), "");
    return LLVMBuildBitCast(builder, y, LLVMTypeOf(instruction), "");
  case LLVMFreeze:
    y = LLVMBuildFreeze(builder, as_integer(builder, x), "");
    return LLVMBuildBitCast(builder, y, LLVMTypeOf(instruction), "");
  case LLVMFRem:
    ir_refuse(instruction,
              "a GPU has no fmod for numbers wider than double; convert them to double");
    return NULL;
  default:
    return NULL;
  }
}

static struct ir_list wide_instructions(LLVMModuleRef module) {
  struct ir_list found = {0};
  IR_EACH_FUNCTION (function, module)
    IR_EACH_INSTRUCTION (instruction, function)
      if (involves_wide(instruction))
        ir_list_add(&found, instruction);
  return found;
}

/* After the rewrite, each wide value is a bitcast from an integer that is cast straight back. This
 * removes those pairs of casts. */
static void remove_casts(LLVMModuleRef module) {
  struct ir_list casts = wide_instructions(module), sources = {0};
  IR_EACH (cast, casts) {
    if (!LLVMIsABitCastInst(cast))
      continue;
    LLVMValueRef source = LLVMGetOperand(cast, 0);
    if (is_wide(cast)) {
      ir_list_add(&sources, cast);
    } else if (LLVMIsABitCastInst(source)) {
      LLVMBuilderRef builder = ir_builder_before(cast);
      LLVMReplaceAllUsesWith(
          cast, LLVMBuildBitCast(builder, LLVMGetOperand(source, 0), LLVMTypeOf(cast), ""));
      LLVMDisposeBuilder(builder);
      LLVMInstructionEraseFromParent(cast);
    } else if (LLVMIsAConstant(source)) {
      LLVMReplaceAllUsesWith(cast, LLVMConstBitCast(source, LLVMTypeOf(cast)));
      LLVMInstructionEraseFromParent(cast);
    }
  }
  IR_EACH (cast, sources)
    if (!LLVMGetFirstUse(cast))
      LLVMInstructionEraseFromParent(cast);
  ir_list_free(&sources);
  ir_list_free(&casts);
}

/* NVIDIA's calls cannot pass an x86_fp80. clang allows such calls only in system headers, and they
 * are inlined. */
static void inline_wide_calls(LLVMModuleRef module, const struct ir_list *instructions) {
  bool has_any = false;
  IR_EACH (call, *instructions) {
    LLVMValueRef callee = ir_callee(call);
    if (!callee || LLVMIsDeclaration(callee))
      continue;
    has_any = true;
    ir_remove_attribute(call, "noinline");
    ir_remove_attribute(callee, "optnone");
    ir_remove_attribute(callee, "noinline");
    ir_add_attribute(callee, "alwaysinline");
  }
  if (!has_any)
    return;
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMConsumeError(LLVMRunPasses(module, "always-inline", NULL, options));
  LLVMDisposePassBuilderOptions(options);
}

static bool holds_x87(LLVMTypeRef type) {
  if (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
    return holds_x87(LLVMGetElementType(type));
  if (LLVMGetTypeKind(type) == LLVMStructTypeKind)
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
      if (holds_x87(LLVMStructGetTypeAtIndex(type, i)))
        return true;
  return format_of(type) == LT_FORMAT_X87;
}

/* Returns the constant with an i128 in place of each x86_fp80. Both take 16 bytes, with the same
 * alignment. */
static LLVMValueRef without_x87(LLVMBuilderRef builder, LLVMValueRef constant) {
  LLVMTypeRef type = LLVMTypeOf(constant);
  if (format_of(type) == LT_FORMAT_X87)
    return to_bits(builder, constant, false);
  if (!holds_x87(type) || LLVMIsNull(constant) || LLVMIsUndef(constant))
    return constant;
  struct ir_list parts = {0};
  for (int i = 0; i < LLVMGetNumOperands(constant); i++)
    ir_list_add(&parts, without_x87(builder, LLVMGetOperand(constant, (unsigned)i)));
  bool is_packed = LLVMGetTypeKind(type) == LLVMStructTypeKind && LLVMIsPackedStruct(type);
  constant = LLVMConstStructInContext(LLVMGetTypeContext(type), parts.items, (unsigned)parts.count,
                                      is_packed);
  ir_list_free(&parts);
  return constant;
}

/* The C API cannot change a variable's type, so a new variable takes its place. */
static void replace_variable(LLVMValueRef old, LLVMValueRef value) {
  LLVMValueRef own = LLVMAddGlobalInAddressSpace(LLVMGetGlobalParent(old), LLVMTypeOf(value), "",
                                                 LLVMGetPointerAddressSpace(LLVMTypeOf(old)));
  LLVMSetInitializer(own, value);
  LLVMSetLinkage(own, LLVMGetLinkage(old));
  LLVMSetVisibility(own, LLVMGetVisibility(old));
  LLVMSetAlignment(own, LLVMGetAlignment(old));
  LLVMSetGlobalConstant(own, LLVMIsGlobalConstant(old));
  LLVMSetExternallyInitialized(own, LLVMIsExternallyInitialized(old));
  LLVMReplaceAllUsesWith(old, own);
  char *name = strdup(ir_name(old));
  LLVMDeleteGlobal(old);
  LLVMSetValueName2(own, name, strlen(name));
  free(name);
}

static void rewrite_variables(LLVMModuleRef module) {
  struct ir_list variables = {0};
  IR_EACH_GLOBAL (variable, module)
    if (LLVMGetInitializer(variable) && holds_x87(LLVMGlobalGetValueType(variable)))
      ir_list_add(&variables, variable);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
  IR_EACH (variable, variables)
    replace_variable(variable, without_x87(builder, LLVMGetInitializer(variable)));
  LLVMDisposeBuilder(builder);
  ir_list_free(&variables);
}

void lt_lower_long_double(LLVMModuleRef module) {
  if (ir_target_of(module) == IR_NVIDIA)
    rewrite_variables(module);
  struct ir_list instructions = wide_instructions(module);
  if (!instructions.count)
    return;
  if (ir_target_of(module) == IR_NVIDIA) {
    inline_wide_calls(module, &instructions);
    ir_list_free(&instructions);
    instructions = wide_instructions(module);
  }
  IR_EACH (instruction, instructions) {
    LLVMBuilderRef builder = ir_builder_before(instruction);
    LLVMValueRef result = build(builder, instruction);
    LLVMDisposeBuilder(builder);
    if (result) {
      LLVMReplaceAllUsesWith(instruction, result);
      LLVMInstructionEraseFromParent(instruction);
    }
  }
  ir_list_free(&instructions);
  remove_casts(module);
  ir_link_support(module, "wide_float");
}
