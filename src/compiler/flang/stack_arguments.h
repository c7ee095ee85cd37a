/* The one repair that comes between flang's translation to LLVM IR and its check of the result. */
#pragma once
#include <llvm-c/Types.h>

void lt_cast_stack_arguments(LLVMModuleRef module);
