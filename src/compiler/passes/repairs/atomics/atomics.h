/* What the two passes on atomic instructions share. */
#pragma once
#include <llvm-c/Types.h>

/* The pointer that a load, a store, an atomicrmw or a cmpxchg accesses. */
LLVMValueRef ir_accessed_pointer(LLVMValueRef instruction);

/* Makes `instruction` run only if `condition`, which comes before it, is false. Otherwise the code
 * that `build` makes runs, and its result stands for the instruction's. */
void ir_add_alternative(LLVMValueRef instruction, LLVMValueRef condition,
                        LLVMValueRef (*build)(LLVMBuilderRef builder, LLVMValueRef instruction));
