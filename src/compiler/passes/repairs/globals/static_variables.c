/* Repairs `declare target` variables that are static.
 *
 * clang 22 makes no offload entry for one, since the image does not export it. A map of it, or of a
 * pointer to it, then gets a copy of its own, which device code never reads. The pass for the
 * device exports it under a name that no other file has, and the pass for the host adds the entry.
 * Constants are left alone: all their copies are identical.
 *
 * Nor does clang make one for a static variable of an inline function or a template, so each shared
 * library would have its own. It keeps its name, which all files agree on, and a pointer to it is
 * exported to tell the pass for the host. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/common/offload_entries.h"
#include "compiler/passes/passes.h"

static const char prefix[] = "__lighter_static_", local_prefix[] = "__lighter_local_";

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

static bool is_writable_global(LLVMValueRef variable) {
  return !LLVMIsGlobalConstant(variable) && !LLVMIsThreadLocal(variable) &&
         LLVMGetPointerAddressSpace(LLVMTypeOf(variable)) <= IR_GLOBAL_SPACE;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the constant's type */
static bool has_address(LLVMValueRef constant) {
  if (LLVMIsAGlobalValue(constant))
    return true;
  for (int i = 0; i < LLVMGetNumOperands(constant); i++)
    if (has_address(LLVMGetOperand(constant, (unsigned)i)))
      return true;
  return false;
}

/* Whether it is the static variable of an inline function, and starts as plain numbers. One with a
 * constructor or an address may have a virtual table, which is of no use in another image. */
static bool is_shared_local(LLVMModuleRef module, LLVMValueRef variable) {
  LLVMLinkage linkage = LLVMGetLinkage(variable);
  if (!ir_name_starts(variable, "_ZZ") ||
      (linkage != LLVMLinkOnceODRLinkage && linkage != LLVMWeakODRLinkage) ||
      !is_writable_global(variable) || has_address(LLVMGetInitializer(variable)))
    return false;
  size_t size = strlen(ir_name(variable)) + sizeof "GV";
  char *guard = ir_allocate(size, 1);
  snprintf(guard, size, "_ZGV%s", ir_name(variable) + strlen("_Z"));
  bool has_constructor = LLVMGetNamedGlobal(module, guard);
  free(guard);
  return !has_constructor;
}

static void export_local(LLVMModuleRef module, LLVMValueRef variable) {
  char *name = ir_export_name(local_prefix, variable);
  ir_export_pointer(module, name, variable);
  free(name);
  LLVMSetLinkage(variable, LLVMWeakODRLinkage);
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
    if (variable && LLVMGetLinkage(variable) == LLVMInternalLinkage && is_writable_global(variable))
      export_variable(variable);
  }
  free((void *)records);
  IR_EACH_GLOBAL (variable, module)
    if (is_shared_local(module, variable))
      export_local(module, variable);
}

static void register_variable(LLVMModuleRef module, const struct ir_export *export) {
  LLVMValueRef variable = LLVMGetNamedGlobal(module, export->original);
  if (variable && export->size)
    ir_add_entry(module, export->symbol, variable, export->size, 0);
}

static void register_local(LLVMModuleRef module, const struct ir_export *export) {
  LLVMValueRef variable = LLVMGetNamedGlobal(module, export->original);
  if (variable && export->size)
    LLVMSetValueName2(ir_add_entry(module, export->original, variable, export->size, 0),
                      export->symbol, strlen(export->symbol));
}

void lt_register_static_variables(LLVMModuleRef module) {
  ir_each_export(module, local_prefix, register_local);
  ir_each_export(module, prefix, register_variable);
}
