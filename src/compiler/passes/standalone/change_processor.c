/* Lets AMD bitcode be compiled for another processor than it was made for.
 *
 * Each function names its processor and features, which would count for more than -mcpu. They are
 * removed, except for the size of a wave, which the code may rely on. The runtime offers bitcode
 * only to processors that have that size, and the back end refuses an instruction that one lacks.
 */
#include <string.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/standalone/options.h"

static const char features[] = "target-features", wide_waves[] = "+wavefrontsize64";

static bool has_wide_waves(LLVMValueRef function) {
  LLVMAttributeRef attribute = LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                                             features, strlen(features));
  unsigned length = 0;
  const char *text = attribute ? LLVMGetStringAttributeValue(attribute, &length) : "";
  return memmem(text, length, wide_waves, strlen(wide_waves));
}

void lt_change_processor(LLVMModuleRef module) {
  if (!lt_standalone_changes_processor())
    return;
  bool is_wide = false;
  IR_EACH_FUNCTION (function, module) {
    is_wide |= has_wide_waves(function);
    ir_remove_attribute(function, "target-cpu");
    ir_remove_attribute(function, features);
  }
  LLVMAttributeRef wide = LLVMCreateStringAttribute(
      LLVMGetModuleContext(module), features, strlen(features), wide_waves, strlen(wide_waves));
  IR_EACH_FUNCTION (function, module)
    if (is_wide && !LLVMIsDeclaration(function))
      LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, wide);
}
