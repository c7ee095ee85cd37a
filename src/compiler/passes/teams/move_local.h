/* Measures a local variable, and moves it off the stack. */
#pragma once
#include "compiler/passes/common/ir.h"

/* Whether the alloca runs once in each call of its function, and has a fixed size. */
bool local_is_static(LLVMValueRef alloca);
uint64_t local_size(LLVMValueRef static_alloca);
uint64_t local_element_size(LLVMValueRef alloca);

/* Replaces the alloca with `pointer`, and erases the alloca. `pointer` is an instruction that
 * yields a generic address, and must come before all the uses. */
void local_move(LLVMValueRef alloca, LLVMValueRef pointer);

/* Rewrites the uses that still expect a private pointer. Call it once a function's locals have
 * moved. */
void widen_private_pointers(LLVMValueRef function);

/* Copies each `byval` or `byref` parameter to a local, which can then be moved. */
void copy_stack_parameters(LLVMValueRef function);
