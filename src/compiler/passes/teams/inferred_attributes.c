/* Forgets which of a kernel's hidden arguments each function was found not to need, on AMD.
 *
 * flang's optimiser works that out for each file, and a caller then does not pass them. The link
 * adds calls of the runtime that need them. LLVM works it out again afterwards. */
#include <stdlib.h>
#include <string.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

void lt_forget_inferred_attributes(LLVMModuleRef module) {
  static const char prefix[] = "amdgpu-no-";
  const LLVMAttributeIndex whole = (LLVMAttributeIndex)LLVMAttributeFunctionIndex;
  IR_EACH_FUNCTION (function, module) {
    unsigned count = LLVMGetAttributeCountAtIndex(function, whole), length;
    LLVMAttributeRef *attributes = (LLVMAttributeRef *)ir_allocate(count, sizeof(LLVMAttributeRef));
    LLVMGetAttributesAtIndex(function, whole, attributes);
    for (unsigned i = 0; i < count; i++) {
      if (!LLVMIsStringAttribute(attributes[i]))
        continue;
      const char *name = LLVMGetStringAttributeKind(attributes[i], &length);
      if (!strncmp(name, prefix, strlen(prefix)))
        LLVMRemoveStringAttributeAtIndex(function, whole, name, length);
    }
    free((void *)attributes);
    ir_remove_attribute(function, "amdgpu-agpr-alloc");
  }
}
