/* Removes the `amdgpu-no-*` attributes, which say that a function does not need some of a kernel's
 * implicit arguments.
 *
 * flang's optimiser infers them for each file, and callers then do not pass those arguments. The
 * link passes add runtime calls that do need them. Removing them is safe, and LLVM infers them
 * again afterwards. */
#include <stdlib.h>
#include <string.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

void lt_drop_inferred_attributes(LLVMModuleRef module) {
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
