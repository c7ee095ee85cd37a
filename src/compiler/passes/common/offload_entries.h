/* Offload entries that the passes add: records in the host's program that name a symbol of the
 * device's image. The pass for the device exports the symbol, and the pass for the host, which runs
 * later, finds its name in the device's object. */
#pragma once
#include <llvm-c/Types.h>
#include <stdint.h>

/* What an export's name says. */
struct ir_export {
  const char *symbol;   /* the whole name */
  const char *original; /* that of the global which it stands for */
  uint64_t size;
};

/* The name under which to export `global` from the device's module. The caller frees it. */
char *ir_export_name(const char *prefix, LLVMValueRef global);

/* A new variable of the device's image, with that name and value, which the host may read or write.
 */
LLVMValueRef ir_export_pointer(LLVMModuleRef device, const char *name, LLVMValueRef value);

/* Calls `visit` for each name with that prefix in the objects that the host's module holds, unless
 * the module has an entry for it already. */
void ir_each_export(LLVMModuleRef host, const char *prefix,
                    void (*visit)(LLVMModuleRef host, const struct ir_export *export));

/* The host's global of that name, or a weak reference to another file's, which may be null. */
LLVMValueRef ir_find_or_declare(LLVMModuleRef host, const char *name);

/* `flags` are the TGT_ENTRY_* of omp/common/abi.h. */
void ir_add_entry(LLVMModuleRef host, const char *symbol, LLVMValueRef address, uint64_t size,
                  uint32_t flags);
