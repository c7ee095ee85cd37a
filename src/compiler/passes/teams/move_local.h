/* Moves a local variable off the stack. */
#pragma once
#include "compiler/passes/ir.h"

/* Gives the alloca's uses to `pointer`, an instruction with a generic address that comes before all
 * of them, and erases the alloca. */
void move_local(LLVMValueRef alloca, LLVMValueRef pointer);

/* Call this once a function's locals have moved. It mends the uses that take a stack address. */
void widen_private_pointers(LLVMValueRef function);
