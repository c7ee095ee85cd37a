/* Repairs `declare target` variables that are static.
 *
 * clang 22 makes no offload entry for one, since the image does not export it. A map of it, or of a
 * pointer to it, then gets a copy of its own, which device code never reads. The pass for the
 * device exports it under a name that no other file has, and the pass for the host adds the entry.
 * Constants are left alone: all their copies are identical. */
#include <stdlib.h>
#include <string.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/common/offload_entries.h"
#include "compiler/passes/passes.h"

static const char prefix[] = "__lighter_static_";

/* The operands of a variable's record in clang's omp_offload.info metadata. */
enum { RECORD_KIND, RECORD_NAME, RECORD_FLAGS, RECORD_ORDER, RECORD_LENGTH };

static void export_variable(LLVMValueRef variable) {
  char *name = ir_export_name(prefix, variable);
  LLVMSetValueName2(variable, name, strlen(name));
  free(name);
  /* One source may be compiled twice for a program, with different macros. */
  LLVMSetLinkage(variable, LLVMWeakAnyLinkage);
  LLVMSetVisibility(variable, LLVMProtectedVisibility);
}

void lt_export_static_variables(LLVMModuleRef module) {
  static const char list[] = "omp_offload.info";
  unsigned count = LLVMGetNamedMetadataNumOperands(module, list);
  LLVMValueRef *records = (LLVMValueRef *)ir_allocate(count, sizeof *records);
  LLVMGetNamedMetadataOperands(module, list, records);
  for (unsigned i = 0; i < count; i++) {
    LLVMValueRef fields[RECORD_LENGTH];
    if (LLVMGetMDNodeNumOperands(records[i]) != RECORD_LENGTH)
      continue;
    LLVMGetMDNodeOperands(records[i], fields);
    unsigned length;
    const char *name = LLVMGetMDString(fields[RECORD_NAME], &length);
    LLVMValueRef variable = LLVMGetNamedGlobalWithLength(module, name, length);
    if (variable && LLVMGetLinkage(variable) == LLVMInternalLinkage &&
        !LLVMIsGlobalConstant(variable) &&
        LLVMGetPointerAddressSpace(LLVMTypeOf(variable)) <= IR_GLOBAL_SPACE)
      export_variable(variable);
  }
  free((void *)records);
}

static void register_variable(LLVMModuleRef module, const struct ir_export *export) {
  LLVMValueRef variable = LLVMGetNamedGlobal(module, export->original);
  if (variable && export->size)
    ir_add_entry(module, export->symbol, variable, export->size, 0);
}

void lt_register_static_variables(LLVMModuleRef module) {
  ir_each_export(module, prefix, register_variable);
}
