/* Repairs atomic instructions that an AMD GPU may apply to the host's memory.
 *
 * PCIe carries only integer addition, exchange and compare-and-exchange. The front ends promise the
 * back end that no atomic reaches such memory, so the back end uses instructions, such as
 * floating-point addition, that are silently lost there. Without the promise it emits a slower
 * compare-and-exchange loop.
 *
 * The pass withdraws the promise in code for xnack+, whose purpose is to use the host's memory.
 * Other code gets both versions, and chooses by a variable in the image. The variable initially
 * selects the safe version, and the host's runtime clears it for as long as kernels can reach only
 * the GPU's memory. */
#include <string.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/repairs/atomics/atomics.h"

enum { CONSTANT_SPACE = 4 };

static const char *const promises[] = {"amdgpu.no.fine.grained.memory", "amdgpu.no.remote.memory"};

static void withdraw_promises(LLVMModuleRef module, LLVMValueRef atomic) {
  for (size_t i = 0; i < sizeof promises / sizeof *promises; i++)
    LLVMSetMetadata(atomic, ir_metadata_kind(module, promises[i]), NULL);
}

static bool is_at_risk(LLVMModuleRef module, LLVMValueRef instruction) {
  if (!LLVMIsAAtomicRMWInst(instruction))
    return false;
  LLVMAtomicRMWBinOp operation = LLVMGetAtomicRMWBinOp(instruction);
  LLVMValueRef object = ir_underlying_object(ir_accessed_pointer(instruction));
  unsigned space = LLVMGetPointerAddressSpace(LLVMTypeOf(object));
  return operation != LLVMAtomicRMWBinOpAdd && operation != LLVMAtomicRMWBinOpXchg &&
         !LLVMIsAGlobalVariable(object) && space != IR_SHARED_SPACE && space != IR_PRIVATE_SPACE &&
         (LLVMGetMetadata(instruction, ir_metadata_kind(module, promises[0])) ||
          LLVMGetMetadata(instruction, ir_metadata_kind(module, promises[1])));
}

static bool is_for_xnack(LLVMValueRef function) {
  static const char key[] = "target-features", feature[] = "+xnack";
  LLVMAttributeRef features =
      LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, key, strlen(key));
  unsigned length = 0;
  const char *text = features ? LLVMGetStringAttributeValue(features, &length) : "";
  return memmem(text, length, feature, strlen(feature));
}

static LLVMValueRef build_safe(LLVMBuilderRef builder, LLVMValueRef atomic) {
  LLVMValueRef copy = LLVMInstructionClone(atomic);
  withdraw_promises(LLVMGetGlobalParent(ir_function_of(atomic)), copy);
  LLVMInsertIntoBuilder(builder, copy);
  return copy;
}

/* Builds a test of the variable, which the host's OpenMP runtime writes. */
static LLVMValueRef build_reaches_host(LLVMModuleRef module, LLVMBuilderRef builder) {
  static const char name[] = "__lighter_reaches_host_memory";
  LLVMTypeRef type = LLVMInt32TypeInContext(LLVMGetModuleContext(module));
  LLVMValueRef variable = LLVMGetNamedGlobal(module, name);
  if (!variable) {
    variable = LLVMAddGlobalInAddressSpace(module, type, name, CONSTANT_SPACE);
    LLVMSetInitializer(variable, LLVMConstInt(type, 1, false));
    LLVMSetExternallyInitialized(variable, true);
    LLVMSetLinkage(variable, LLVMWeakAnyLinkage);
    LLVMSetVisibility(variable, LLVMProtectedVisibility);
  }
  return LLVMBuildIsNotNull(builder, LLVMBuildLoad2(builder, type, variable, ""), "");
}

void lt_guard_host_atomics(LLVMModuleRef module) {
  unsigned mark = ir_metadata_kind(module, "lighter.not_host");
  struct ir_list atomics = {0};
  IR_EACH_FUNCTION (function, module)
    IR_EACH_INSTRUCTION (instruction, function)
      if (is_at_risk(module, instruction) && !LLVMGetMetadata(instruction, mark))
        ir_list_add(&atomics, instruction);
  IR_EACH (atomic, atomics) {
    if (is_for_xnack(ir_function_of(atomic))) {
      withdraw_promises(module, atomic);
      continue;
    }
    LLVMSetMetadata(atomic, mark, ir_empty_node(LLVMGetModuleContext(module)));
    LLVMBuilderRef builder = ir_builder_before(atomic);
    ir_add_alternative(atomic, build_reaches_host(module, builder), build_safe);
    LLVMDisposeBuilder(builder);
  }
  ir_list_free(&atomics);
}
