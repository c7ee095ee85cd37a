/* Repairs the virtual tables that clang 22 emits for a class because an object of it is mapped.
 *
 * Each file that maps one defines the table, with a strong symbol, even if the class's own file has
 * it too. The copies are identical, so the first pass makes them weak.
 *
 * The table also names virtual functions that were never built for the device, so that even a
 * program which only reads the object's data does not link. The second pass defines those functions
 * to trap. */
#include <string.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/common/set.h"
#include "compiler/passes/passes.h"

/* Whether the global defines a virtual table, a VTT or a construction virtual table. */
static bool is_table(LLVMValueRef global) {
  return !LLVMIsDeclaration(global) &&
         (ir_name_starts(global, "_ZTV") || ir_name_starts(global, "_ZTT") ||
          ir_name_starts(global, "_ZTC"));
}

void lt_weaken_virtual_tables(LLVMModuleRef module) {
  bool maps_class = false;
  IR_EACH_GLOBAL (global, module)
    maps_class |= strstr(ir_name(global), "__omp_offloading_") && strstr(ir_name(global), "__ZTV");
  IR_EACH_GLOBAL (global, module)
    if (maps_class && is_table(global) && LLVMGetLinkage(global) == LLVMExternalLinkage)
      LLVMSetLinkage(global, LLVMWeakODRLinkage);
}

static bool is_used_by_code(LLVMValueRef value) {
  IR_EACH_USE (use, value) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAInstruction(user) || (LLVMIsAConstantExpr(user) && is_used_by_code(user)))
      return true;
  }
  return false;
}

/* The CPU device's image is linked with the C++ library, which is not bitcode. */
static bool is_in_cxx_library(LLVMValueRef global) {
  const char *name = ir_name(global);
  if (ir_name_starts(global, "_ZTh") || ir_name_starts(global, "_ZTv")) /* a thunk */
    name = strchr(name, 'N');
  else if (ir_name_starts(global, "_Z"))
    name += strlen(ir_name_starts(global, "_ZT") ? "_ZTI" : "_Z");
  return ir_name_starts(global, "__cxa_") || strstr(ir_name(global), "__cxxabiv1") ||
         (name && name[strspn(name, "NK")] == 'S');
}

static void define_to_trap(LLVMValueRef function) {
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMGlobalClearMetadata(function);
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, function, ""));
  ir_build_call(builder, "llvm.trap", LLVMVoidTypeInContext(context), NULL, 0);
  LLVMBuildUnreachable(builder);
  LLVMDisposeBuilder(builder);
  LLVMSetLinkage(function, LLVMInternalLinkage);
}

void lt_complete_virtual_tables(LLVMModuleRef module) {
  struct ir_set parts = {0};
  IR_EACH_GLOBAL (global, module) {
    if (is_table(global))
      ir_set_add(&parts, LLVMGetInitializer(global));
    else if (ir_name_starts(global, "_ZTV"))
      ir_set_add(&parts, global);
    /* An available_externally table is still here only if its own file was not built for the
     * device. */
    if (is_table(global) && LLVMGetLinkage(global) == LLVMAvailableExternallyLinkage &&
        !is_in_cxx_library(global))
      LLVMSetLinkage(global, LLVMInternalLinkage);
  }
  IR_EACH (part, parts.members)
    for (int i = 0; !LLVMIsAGlobalValue(part) && i < LLVMGetNumOperands(part); i++)
      ir_set_add(&parts, LLVMGetOperand(part, (unsigned)i));
  IR_EACH (part, parts.members) {
    if (!LLVMIsAGlobalValue(part) || !LLVMIsDeclaration(part) || is_used_by_code(part) ||
        (ir_target_of(module) == IR_CPU_DEVICE && is_in_cxx_library(part)))
      continue;
    if (LLVMIsAFunction(part)) {
      define_to_trap(part);
    } else if (ir_name_starts(part, "_ZT")) {
      /* This is a table or a type_info from a file that was built only for the host. */
      LLVMSetInitializer(part, LLVMConstNull(LLVMGlobalGetValueType(part)));
      LLVMSetLinkage(part, LLVMInternalLinkage);
    }
  }
  ir_set_free(&parts);
}
