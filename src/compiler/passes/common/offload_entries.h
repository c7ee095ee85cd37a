/* Lets passes add offload entries: records in the host's program that name a symbol in the device's
 * image. A device pass exports the symbol. A host pass, which runs later, finds its name in the
 * embedded device object and adds the entry. */
#pragma once
#include <llvm-c/Types.h>
#include <stdint.h>

/* The information that is encoded in an exported name. */
struct ir_export {
  const char *symbol;   /* the whole name */
  const char *original; /* the name of the global that it stands for */
  uint64_t size;
};

/* Returns the name under which the device's module should export `global`. The caller frees it. */
char *ir_export_name(const char *prefix, LLVMValueRef global);

/* Adds a pointer variable with that name and value to the device's image, where the host can read
 * and write it. */
LLVMValueRef ir_export_pointer(LLVMModuleRef device, const char *name, LLVMValueRef value);

/* Calls `visit` for each name with that prefix in the device objects that the host's module embeds,
 * unless the module already has an entry for it. `export` is valid only during the call. */
void ir_each_export(LLVMModuleRef host, const char *prefix,
                    void (*visit)(LLVMModuleRef host, const struct ir_export *export));

/* Returns the host's global of that name. If the module has none, declares a weak reference, whose
 * address is null if no other file defines it. */
LLVMValueRef ir_find_or_declare(LLVMModuleRef host, const char *name);

/* Adds an entry that pairs the host's `address` with the device's `symbol`. `flags` are TGT_ENTRY_*
 * bits. Returns the entry, which is named after the symbol. */
LLVMValueRef ir_add_entry(LLVMModuleRef host, const char *symbol, LLVMValueRef address,
                          uint64_t size, uint32_t flags);
