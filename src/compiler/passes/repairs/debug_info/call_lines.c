/* Gives a source line to each call that lacks one in a function with debug information.
 *
 * flang's calls of the runtime have none. Once a loop's body has been inlined through such a call,
 * its locations are in the scope of another function, and LLVM crashes. A call gets the line of the
 * instruction before it, or else its function's, which changes no code. */
#include <llvm-c/DebugInfo.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

void lt_add_call_lines(LLVMModuleRef module) {
  IR_EACH_FUNCTION (function, module) {
    LLVMMetadataRef scope = LLVMIsDeclaration(function) ? NULL : LLVMGetSubprogram(function);
    if (!scope)
      continue;
    LLVMMetadataRef line = LLVMDIBuilderCreateDebugLocation(
        LLVMGetModuleContext(module), LLVMDISubprogramGetLine(scope), 0, scope, NULL);
    IR_EACH_INSTRUCTION (instruction, function) {
      if (LLVMInstructionGetDebugLoc(instruction))
        line = LLVMInstructionGetDebugLoc(instruction);
      else if (LLVMIsACallInst(instruction))
        LLVMInstructionSetDebugLoc(instruction, line);
    }
  }
}
