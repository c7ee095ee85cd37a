/* Implements offload_entries.h by encoding all that the host needs in the symbol's name, which is
 * PREFIX HASH _ SIZE _ LENGTH NAME. The hash tells source files apart, and is 0 unless the global
 * has internal linkage. */
#include "compiler/passes/common/offload_entries.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/passes/common/ir.h"
#include "omp/common/abi.h"

enum { MAX_HEAD_LENGTH = 96, ENTRY_VERSION = 1 };

static uint64_t hash_of_file(LLVMModuleRef module) {
  size_t length;
  const char *given = LLVMGetSourceFileName(module, &length);
  char *path = realpath(given, NULL);
  uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */
  for (const char *next = path ? path : given; *next; next++)
    hash = (hash ^ (unsigned char)*next) * 0x100000001b3;
  free(path);
  return hash;
}

char *ir_export_name(const char *prefix, LLVMValueRef global) {
  LLVMModuleRef module = LLVMGetGlobalParent(global);
  LLVMTypeRef type = LLVMGlobalGetValueType(global);
  size_t length = strlen(ir_name(global));
  char *name = ir_allocate(MAX_HEAD_LENGTH + length, 1);
  snprintf(name, MAX_HEAD_LENGTH + length, "%s%" PRIu64 "_%llu_%zu%s", prefix,
           LLVMGetLinkage(global) == LLVMInternalLinkage ? hash_of_file(module) : 0,
           LLVMTypeIsSized(type) ? LLVMABISizeOfType(LLVMGetModuleDataLayout(module), type) : 0,
           length, ir_name(global));
  return name;
}

LLVMValueRef ir_export_pointer(LLVMModuleRef device, const char *name, LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  LLVMValueRef pointer =
      LLVMAddGlobalInAddressSpace(device, type, name, LLVMGetPointerAddressSpace(type));
  LLVMSetInitializer(pointer, value);
  LLVMSetLinkage(pointer, LLVMWeakAnyLinkage);
  LLVMSetVisibility(pointer, LLVMProtectedVisibility);
  return pointer;
}

/* Parses a name in an object's string table, where names have no terminator. Returns a copy that
 * `out` points into and the caller frees, or null if the bytes are not an exported name. */
static char *read_name(const char *bytes, size_t available, size_t prefix_length,
                       struct ir_export *out) {
  char head[MAX_HEAD_LENGTH] = {0}, *next = head + prefix_length;
  memcpy(head, bytes, lt_min(available, sizeof head - 1));
  uint64_t numbers[3] = {0}; /* hash, size and length */
  for (size_t i = 0; i < 3; i++)
    numbers[i] = strtoull(next + (i && *next == '_'), &next, 10);
  size_t start = (size_t)(next - head);
  if (!numbers[2] || numbers[2] > available - start)
    return NULL;
  char *name = ir_allocate(start + numbers[2], 1);
  memcpy(name, bytes, start + numbers[2]);
  *out = (struct ir_export){name, name + start, numbers[1]};
  return name;
}

void ir_each_export(LLVMModuleRef host, const char *prefix,
                    void (*visit)(LLVMModuleRef host, const struct ir_export *export)) {
  IR_EACH_GLOBAL (object, host) {
    if (!ir_name_starts(object, "llvm.embedded.object") ||
        !LLVMIsAConstantDataArray(LLVMGetInitializer(object)))
      continue;
    size_t size;
    const char *bytes = LLVMGetAsString(LLVMGetInitializer(object), &size), *end = bytes + size;
    for (; (bytes = memmem(bytes, (size_t)(end - bytes), prefix, strlen(prefix))); bytes++) {
      struct ir_export export;
      char *name = read_name(bytes, (size_t)(end - bytes), strlen(prefix), &export);
      if (name && !LLVMGetNamedGlobal(host, name))
        visit(host, &export);
      free(name);
    }
  }
}

LLVMValueRef ir_find_or_declare(LLVMModuleRef host, const char *name) {
  LLVMValueRef global = LLVMGetNamedGlobal(host, name);
  if (!global) {
    global = LLVMAddGlobal(host, LLVMInt8TypeInContext(LLVMGetModuleContext(host)), name);
    LLVMSetLinkage(global, LLVMExternalWeakLinkage);
  }
  return global;
}

/* The record is a struct tgt_entry_20, and takes the symbol's name. */
LLVMValueRef ir_add_entry(LLVMModuleRef host, const char *symbol, LLVMValueRef address,
                          uint64_t size, uint32_t flags) {
  LLVMContextRef context = LLVMGetModuleContext(host);
  LLVMTypeRef i16 = LLVMInt16TypeInContext(context), i64 = LLVMInt64TypeInContext(context);
  LLVMValueRef fields[] = {
      LLVMConstNull(i64),
      LLVMConstInt(i16, ENTRY_VERSION, false),
      LLVMConstInt(i16, TGT_LANGUAGE_OPENMP, false),
      LLVMConstInt(LLVMInt32TypeInContext(context), flags, false),
      address,
      ir_add_constant(host, LLVMConstStringInContext2(context, symbol, strlen(symbol), false)),
      LLVMConstInt(i64, size, false),
      LLVMConstNull(i64),
      LLVMConstNull(LLVMTypeOf(address))};
  LLVMValueRef entry = ir_add_constant(
      host, LLVMConstStructInContext(context, fields, sizeof fields / sizeof *fields, false));
  LLVMSetLinkage(entry, LLVMWeakAnyLinkage);
  LLVMSetValueName2(entry, symbol, strlen(symbol));
  LLVMSetVisibility(entry, LLVMHiddenVisibility);
  LLVMSetSection(entry, "llvm_offload_entries");
  LLVMSetAlignment(entry, sizeof(uint64_t));
  return entry;
}
