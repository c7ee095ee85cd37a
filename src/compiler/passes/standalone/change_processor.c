/* Lets AMD bitcode be compiled for a different processor than it was built for.
 *
 * Each function names its processor and features, which would override -mcpu. The pass removes
 * them, except for the wavefront size, which the code may rely on. That is safe because the runtime
 * offers bitcode only to processors with that size, and the back end rejects any instruction that
 * the new processor lacks. */
#include <string.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/standalone/options.h"

static const char features[] = "target-features", wave64_feature[] = "+wavefrontsize64";

static bool uses_wave64(LLVMValueRef function) {
  LLVMAttributeRef attribute = LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                                             features, strlen(features));
  unsigned length = 0;
  const char *text = attribute ? LLVMGetStringAttributeValue(attribute, &length) : "";
  return memmem(text, length, wave64_feature, strlen(wave64_feature));
}

void lt_change_processor(LLVMModuleRef module) {
  if (!lt_standalone_changes_processor())
    return;
  bool is_wave64 = false;
  IR_EACH_FUNCTION (function, module) {
    is_wave64 |= uses_wave64(function);
    ir_remove_attribute(function, "target-cpu");
    ir_remove_attribute(function, features);
  }
  LLVMAttributeRef wave64 =
      LLVMCreateStringAttribute(LLVMGetModuleContext(module), features, strlen(features),
                                wave64_feature, strlen(wave64_feature));
  IR_EACH_FUNCTION (function, module)
    if (is_wave64 && !LLVMIsDeclaration(function))
      LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, wave64);
}
