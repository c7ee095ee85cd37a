/* Passes for a device that need the host's module of the same file. That has a context of its own,
 * and its functions have no bodies. */
#pragma once
#include <llvm-c/Types.h>
#include <stdbool.h>

void lt_check_regions(LLVMModuleRef device, LLVMModuleRef host);
void lt_copy_virtual_tables(LLVMModuleRef device, LLVMModuleRef host);
void lt_reach_host_variables(LLVMModuleRef device, LLVMModuleRef host);
bool lt_lacks_constants(LLVMModuleRef device, LLVMModuleRef host);

/* `host` must be in the device's own context. Afterwards it is fit only to be disposed of. */
void lt_copy_constants(LLVMModuleRef device, LLVMModuleRef host);
