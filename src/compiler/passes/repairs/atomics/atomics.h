/* Helpers for the passes that rewrite atomic instructions: host_atomics.c and private_atomics.c. */
#pragma once
#include <llvm-c/Types.h>

/* Returns the pointer that a load, a store, an atomicrmw or a cmpxchg accesses. */
LLVMValueRef ir_accessed_pointer(LLVMValueRef instruction);

/* Makes `instruction` run only if `condition`, which must be computed before it, is false.
 * Otherwise the code that `build` emits runs, and its result replaces the instruction's. */
void ir_add_alternative(LLVMValueRef instruction, LLVMValueRef condition,
                        LLVMValueRef (*build)(LLVMBuilderRef builder, LLVMValueRef instruction));
