/* The repairs that come between flang's translation to LLVM IR and its check of the result. */
#pragma once
#include <llvm-c/Types.h>

void lt_repair_translation(LLVMModuleRef module);
