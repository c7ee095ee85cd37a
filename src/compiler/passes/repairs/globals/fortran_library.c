/* Makes Fortran code on the CPU device call the host's run-time library.
 *
 * That library is linked statically, so an image would get a second copy, with units and buffers of
 * its own. The pass for the device calls each of the library's functions through a pointer, and the
 * pass for the host registers the function that the runtime is to store there. */
#include <stdlib.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/common/offload_entries.h"
#include "compiler/passes/passes.h"
#include "omp/common/abi.h"

static const char prefix[] = "__lighter_host_function_";

static void call_through_pointer(LLVMModuleRef module, LLVMValueRef function) {
  struct ir_list calls = ir_calls_of(function);
  LLVMValueRef pointer = NULL;
  IR_EACH (call, calls) {
    if (!pointer) {
      char *name = ir_export_name(prefix, function);
      pointer = ir_export_pointer(module, name, LLVMConstNull(LLVMTypeOf(function)));
      free(name);
    }
    LLVMBuilderRef builder = ir_builder_before(call);
    LLVMSetOperand(call, (unsigned)LLVMGetNumOperands(call) - 1,
                   LLVMBuildLoad2(builder, LLVMTypeOf(function), pointer, ""));
    LLVMDisposeBuilder(builder);
  }
  ir_list_free(&calls);
}

void lt_call_hosts_fortran_library(LLVMModuleRef module) {
  if (!ir_is_from_flang(module))
    return;
  IR_EACH_FUNCTION (function, module)
    if (LLVMIsDeclaration(function) && ir_name_starts(function, "_FortranA"))
      call_through_pointer(module, function);
}

/* The reference is not weak, so that the link takes the function from the library. */
static void register_function(LLVMModuleRef module, const struct ir_export *export) {
  LLVMValueRef function = LLVMGetNamedFunction(module, export->original);
  LLVMTypeRef nothing = LLVMVoidTypeInContext(LLVMGetModuleContext(module));
  if (!function)
    function = LLVMAddFunction(module, export->original, LLVMFunctionType(nothing, NULL, 0, false));
  ir_add_entry(module, export->symbol, function, sizeof(void *), LT_ENTRY_HOST_FUNCTION);
}

void lt_register_fortran_library(LLVMModuleRef module) {
  if (ir_is_from_flang(module))
    ir_each_export(module, prefix, register_function);
}
