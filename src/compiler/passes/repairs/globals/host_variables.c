/* Repairs the use of the host's global variables under `requires unified_shared_memory`.
 *
 * Device code may then use any of them. clang 22 reaches those that are `declare target` through a
 * pointer that the runtime fills in, and leaves the others undefined, so the program does not link.
 * The pass for the device reaches the others through such a pointer too, and the pass for the host
 * registers it. */
#include <stdlib.h>
#include <string.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/common/offload_entries.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/repairs/host_module.h"
#include "omp/common/abi.h"

/* The runtime fills in each variable whose name contains "_decl_tgt_ref_ptr", as clang's do. */
static const char prefix[] = "__lighter_decl_tgt_ref_ptr_";

enum { ENTRY_FLAGS = 3, ENTRY_DATA = 7 }; /* fields of a struct tgt_entry_20 */

static bool shares_memory(LLVMModuleRef host) {
  IR_EACH_GLOBAL (global, host) {
    LLVMValueRef entry = LLVMGetInitializer(global);
    if (ir_name_starts(global, ".offloading.entry.") && entry &&
        LLVMConstIntGetZExtValue(LLVMGetAggregateElement(entry, ENTRY_FLAGS)) &
            TGT_ENTRY_REQUIRES &&
        LLVMConstIntGetZExtValue(LLVMGetAggregateElement(entry, ENTRY_DATA)) &
            TGT_REQUIRES_SHARED_MEMORY)
      return true;
  }
  return false;
}

/* Rebuilds a constant expression as an instruction on `address`. Returns null for an opcode that
 * clang does not use here. */
static LLVMValueRef rebuild(LLVMBuilderRef builder, LLVMValueRef expression, LLVMValueRef address) {
  LLVMOpcode opcode = LLVMGetConstOpcode(expression);
  if (opcode == LLVMAddrSpaceCast || opcode == LLVMPtrToInt)
    return LLVMBuildPointerCast(builder, address, LLVMTypeOf(expression), "");
  if (opcode != LLVMGetElementPtr)
    return NULL;
  struct ir_list indexes = {0};
  for (int i = 1; i < LLVMGetNumOperands(expression); i++)
    ir_list_add(&indexes, LLVMGetOperand(expression, (unsigned)i));
  address = LLVMBuildGEP2(builder, LLVMGetGEPSourceElementType(expression), address, indexes.items,
                          (unsigned)indexes.count, "");
  ir_list_free(&indexes);
  return address;
}

static LLVMValueRef build_address(LLVMBuilderRef builder, LLVMValueRef constant,
                                  LLVMValueRef pointer) {
  if (LLVMIsAGlobalVariable(constant))
    return LLVMBuildLoad2(builder, LLVMTypeOf(constant), pointer, "");
  LLVMValueRef address = build_address(builder, LLVMGetOperand(constant, 0), pointer);
  return address ? rebuild(builder, constant, address) : NULL;
}

/* Makes the users of `constant` load the address from `pointer`. `constant` is the variable, or an
 * expression that is based on it. */
static void redirect(LLVMValueRef constant, LLVMValueRef pointer) {
  struct ir_list users = {0};
  IR_EACH_USE (use, constant)
    ir_list_add(&users, LLVMGetUser(use));
  IR_EACH (user, users) {
    if (LLVMIsAConstantExpr(user) && LLVMGetOperand(user, 0) == constant)
      redirect(user, pointer);
    if (!LLVMIsAInstruction(user))
      continue;
    /* A phi's value must be available in its predecessors, so it is built in the entry block. */
    LLVMBuilderRef builder = ir_builder_before(
        LLVMIsAPHINode(user)
            ? LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(ir_function_of(user)))
            : user);
    LLVMValueRef address = build_address(builder, constant, pointer);
    LLVMDisposeBuilder(builder);
    for (int i = 0; address && i < LLVMGetNumOperands(user); i++)
      if (LLVMGetOperand(user, (unsigned)i) == constant)
        LLVMSetOperand(user, (unsigned)i, address);
  }
  ir_list_free(&users);
}

/* Virtual tables and the toolchain's own variables are not the program's. */
static bool is_left_on_host(LLVMValueRef variable, LLVMModuleRef host) {
  LLVMValueRef original = LLVMGetNamedGlobal(host, ir_name(variable));
  return LLVMIsDeclaration(variable) && LLVMGetFirstUse(variable) &&
         !ir_name_starts(variable, "_ZT") && !ir_name_starts(variable, "__") &&
         LLVMGetPointerAddressSpace(LLVMTypeOf(variable)) <= IR_GLOBAL_SPACE && original &&
         !LLVMIsThreadLocal(original);
}

void lt_redirect_host_variables(LLVMModuleRef device, LLVMModuleRef host) {
  if (!shares_memory(host))
    return;
  IR_EACH_GLOBAL (variable, device) {
    if (!is_left_on_host(variable, host))
      continue;
    /* The name says whether the host's variable is private to its file. */
    char *name = ir_export_name(prefix, LLVMGetNamedGlobal(host, ir_name(variable)));
    if (!LLVMGetNamedGlobal(device, name))
      redirect(variable, ir_export_pointer(device, name, LLVMConstNull(LLVMTypeOf(variable))));
    free(name);
  }
}

static void register_pointer(LLVMModuleRef module, const struct ir_export *export) {
  LLVMValueRef pointer = ir_add_constant(module, ir_find_or_declare(module, export->original));
  LLVMSetGlobalConstant(pointer, false); /* so that it has an address of its own */
  ir_add_entry(module, export->symbol, pointer, sizeof(void *), 0);
}

void lt_register_host_variables(LLVMModuleRef module) {
  ir_each_export(module, prefix, register_pointer);
}
