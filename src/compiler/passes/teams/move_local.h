/* Measures a local variable, and moves it off the stack. */
#pragma once
#include "compiler/passes/common/ir.h"

/* Whether the alloca runs once in each call of its function, and has a fixed size. */
bool local_is_static(LLVMValueRef alloca);
uint64_t local_size(LLVMValueRef static_alloca);
uint64_t local_element_size(LLVMValueRef alloca);

/* Gives the alloca's uses to `pointer`, an instruction with a generic address that comes before all
 * of them, and erases the alloca. */
void move_local(LLVMValueRef alloca, LLVMValueRef pointer);

/* Call this once a function's locals have moved. It mends the uses that take a stack address. */
void widen_private_pointers(LLVMValueRef function);

/* Gives each struct that the function gets on the stack a local copy, which can then be moved. */
void copy_stack_parameters(LLVMValueRef function);
