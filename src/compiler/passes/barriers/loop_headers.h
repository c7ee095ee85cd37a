/* Protects the headers of loops that contain barriers from SimplifyCFG; loop_headers.c says why.
 * Call the first function before each run of that pass on device code, and the second after it. */
#pragma once
#include <llvm-c/Types.h>

void lt_pin_loop_headers(LLVMValueRef function);
void lt_unpin_loop_headers(LLVMValueRef function);
