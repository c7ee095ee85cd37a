/* Declares the repairs that run after flang has translated a module to LLVM IR, and before it
 * verifies the result. */
#pragma once
#include <llvm-c/Types.h>

/* Changes the module in place. The caller keeps it. */
void lt_repair_translation(LLVMModuleRef module);
