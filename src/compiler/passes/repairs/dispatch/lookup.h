/* Translates host addresses to device addresses in device code. indirect_calls.c implements this,
 * and describes how it works. */
#pragma once
#include <llvm-c/Types.h>

/* Both are defined in the device's support library "lookup". */
#define LOOKUP_FUNCTION "__llvm_omp_indirect_call_lookup"
#define REVERSE_LOOKUP_FUNCTION "__lighter_host_address"

/* Builds a lookup of `address` just before `user`, and returns the device address. */
LLVMValueRef lookup_build_call(LLVMValueRef user, LLVMValueRef address);

/* Exports a constant, so that the runtime pairs the address of each of its words with that in the
 * host's constant of the same name. */
void lookup_export_table(LLVMModuleRef module, LLVMValueRef table);
