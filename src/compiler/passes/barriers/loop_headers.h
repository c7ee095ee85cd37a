/* What a GPU's function needs before and after each run of LLVM's SimplifyCFG. */
#pragma once
#include <llvm-c/Types.h>

void lt_pin_loop_headers(LLVMValueRef function);
void lt_unpin_loop_headers(LLVMValueRef function);
