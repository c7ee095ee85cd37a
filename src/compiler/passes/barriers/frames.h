/* Describes the frame through which a subroutine gets its arguments and returns its result.
 * recursion.c says what a subroutine is for. */
#pragma once
#include "compiler/passes/common/ir.h"

/* The members of the header with which a frame begins. The variables follow it. */
enum { FRAME_OF_CALLER, FRAME_CALL_SITE, FRAME_RESULT, FRAME_FIRST_ARGUMENT };

/* `value` gives only the context. */
LLVMTypeRef frame_pointer_type(LLVMValueRef value);

/* Returns the header's type for a call of the function. */
LLVMTypeRef frame_header_type(LLVMValueRef function);

/* Loads a variable that points to a frame. */
LLVMValueRef frame_load_pointer(LLVMBuilderRef builder, LLVMValueRef variable);

LLVMValueRef frame_load_member(LLVMBuilderRef builder, LLVMTypeRef header, LLVMValueRef frame,
                               unsigned member);
void frame_store_member(LLVMBuilderRef builder, LLVMTypeRef header, LLVMValueRef frame,
                        unsigned member, LLVMValueRef value);

/* Returns a new subroutine that does nothing but call the function. */
LLVMValueRef frame_add_subroutine(LLVMValueRef function);
