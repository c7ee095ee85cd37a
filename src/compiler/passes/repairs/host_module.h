/* The device repairs that need the host's module of the same source file. host_module.c runs them.
 * `host` is borrowed and read lazily, so its functions have no bodies. It is in a context of its
 * own unless stated otherwise. */
#pragma once
#include <llvm-c/Types.h>
#include <stdbool.h>

/* Refuses target regions that differ between the two. (refusals/region_mismatch.c) */
void lt_check_regions(LLVMModuleRef device, LLVMModuleRef host);

/* Adds the virtual tables that the device lacks. (dispatch/missing_vtables.c) */
void lt_copy_virtual_tables(LLVMModuleRef device, LLVMModuleRef host);

/* Under unified_shared_memory, reaches the host's globals through pointers.
 * (globals/host_variables.c) */
void lt_redirect_host_variables(LLVMModuleRef device, LLVMModuleRef host);

/* Whether lt_copy_constants has anything to do. (globals/missing_constants.c) */
bool lt_lacks_constants(LLVMModuleRef device, LLVMModuleRef host);

/* Copies the constants that the device only declares. `host` must be in the device's context. It is
 * damaged by the call, and can then only be disposed of. */
void lt_copy_constants(LLVMModuleRef device, LLVMModuleRef host);

/* Keeps a shared library's functions in its CPU image. (globals/exported_functions.c) */
void lt_export_functions(LLVMModuleRef device, LLVMModuleRef host);
