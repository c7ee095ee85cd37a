/* Copies to the device the constants of a file that are not `declare target`.
 *
 * clang defines a global on a device only if it is `declare target`. Where code needs a constant's
 * address and no region maps it, as in std::max(i, LIMIT) or for a table in a function, the program
 * does not link. A constant is the same everywhere, so the device gets a private copy of the
 * host's, and of the constants that it points to. */
#include "compiler/passes/common/hash_map.h"
#include "compiler/passes/common/ir.h"
#include "compiler/passes/repairs/host_module.h"

/* Returns the host's definition of a constant that the device only declares, or null. Virtual
 * tables and type_info are left to dispatch/missing_vtables.c. */
static LLVMValueRef original_of(LLVMValueRef variable, LLVMModuleRef host) {
  if (!LLVMIsDeclaration(variable) || !LLVMGetFirstUse(variable) || ir_name_starts(variable, "_ZT"))
    return NULL;
  LLVMValueRef original = LLVMGetNamedGlobal(host, ir_name(variable));
  return original && LLVMIsGlobalConstant(original) && LLVMGetInitializer(original) &&
                 LLVMGetLinkage(original) != LLVMWeakAnyLinkage
             ? original
             : NULL;
}

bool lt_lacks_constants(LLVMModuleRef device, LLVMModuleRef host) {
  IR_EACH_GLOBAL (variable, device)
    if (original_of(variable, host))
      return true;
  return false;
}

/* Lists the host's globals and functions that a constant refers to. */
static void find_symbols(LLVMValueRef constant, struct ir_list *symbols) {
  if (LLVMIsAGlobalValue(constant))
    ir_list_add(symbols, constant);
  else
    for (int i = 0; i < LLVMGetNumOperands(constant); i++)
      find_symbols(LLVMGetOperand(constant, (unsigned)i), symbols);
}

static LLVMValueRef add_variable(LLVMModuleRef device, LLVMValueRef original) {
  unsigned space = ir_target_of(device) == IR_AMD ? IR_GLOBAL_SPACE : IR_GENERIC_SPACE;
  return LLVMAddGlobalInAddressSpace(device, LLVMGlobalGetValueType(original), ir_name(original),
                                     space);
}

static LLVMValueRef add_copy(LLVMModuleRef device, LLVMValueRef original, struct ir_list *symbols) {
  LLVMValueRef copy = add_variable(device, original);
  LLVMSetInitializer(copy, LLVMGetInitializer(original));
  LLVMSetGlobalConstant(copy, true);
  LLVMSetLinkage(copy, LLVMInternalLinkage);
  LLVMSetAlignment(copy, LLVMGetAlignment(original));
  find_symbols(LLVMGetInitializer(original), symbols);
  return copy;
}

/* Returns the device's counterpart of a host symbol, copying or declaring it if necessary. The link
 * reports any that stays undefined. Private symbols, such as string literals, are never matched by
 * name. */
static LLVMValueRef counterpart(LLVMModuleRef device, LLVMValueRef symbol,
                                struct ir_list *symbols) {
  const char *name = ir_name(symbol);
  if (!LLVMIsAGlobalVariable(symbol)) {
    LLVMValueRef function = LLVMGetNamedFunction(device, name);
    return function ? function : LLVMAddFunction(device, name, LLVMGlobalGetValueType(symbol));
  }
  LLVMValueRef variable =
      LLVMGetLinkage(symbol) == LLVMPrivateLinkage ? NULL : LLVMGetNamedGlobal(device, name);
  if (variable && !LLVMIsDeclaration(variable))
    return variable;
  if (!LLVMIsGlobalConstant(symbol) || !LLVMGetInitializer(symbol))
    return variable ? variable : add_variable(device, symbol);
  LLVMValueRef copy = add_copy(device, symbol, symbols);
  if (variable)
    LLVMReplaceAllUsesWith(variable, LLVMConstPointerCast(copy, LLVMTypeOf(variable)));
  return copy;
}

void lt_copy_constants(LLVMModuleRef device, LLVMModuleRef host) {
  struct ir_list symbols = {0};
  struct ir_map done = {0};
  IR_EACH_GLOBAL (variable, device)
    if (original_of(variable, host))
      ir_list_add(&symbols, original_of(variable, host));
  /* A copy's initialiser still refers to the host's symbols, until this loop replaces each of
   * them. */
  IR_EACH (symbol, symbols) {
    if (LLVMGetGlobalParent(symbol) != host || ir_map_get(&done, symbol))
      continue;
    ir_map_set(&done, symbol, 1);
    LLVMValueRef own = counterpart(device, symbol, &symbols);
    LLVMReplaceAllUsesWith(symbol, LLVMConstPointerCast(own, LLVMTypeOf(symbol)));
  }
  ir_map_free(&done);
  ir_list_free(&symbols);
}
