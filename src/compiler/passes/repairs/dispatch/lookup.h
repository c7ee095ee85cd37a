/* Turning the host's addresses into the device's, as indirect_calls.c describes. */
#pragma once
#include <llvm-c/Types.h>

/* Both are in src/device/support/lookup.c. */
#define LOOKUP_FUNCTION "__llvm_omp_indirect_call_lookup"
#define REVERSE_LOOKUP_FUNCTION "__lighter_host_address"

/* Gives the device's address, which it looks up just before `user`. */
LLVMValueRef lookup_build_call(LLVMValueRef user, LLVMValueRef address);

/* Has the host pair each word of this constant with that of its own of the same name. */
void lookup_export_table(LLVMModuleRef module, LLVMValueRef table);
