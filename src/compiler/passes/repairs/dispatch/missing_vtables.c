/* Adds the virtual tables that clang does not build for the device.
 *
 * If all of a class's virtual functions are inline, clang builds its table only where an object is
 * constructed, or is mapped by name. An object that the host constructs and maps as p[:1] then has
 * no table for indirect_calls.c to find. clang.cfg makes clang build the `declare target` functions
 * all the same, and this pass puts them in a copy of the host's table. */
#include <string.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/repairs/host_module.h"

/* A table is a struct of arrays, one for each base that needs its own. */
static struct ir_list slots_of(LLVMValueRef table) {
  struct ir_list slots = {0};
  LLVMValueRef arrays = LLVMGetInitializer(table), array, slot;
  for (unsigned i = 0; (array = LLVMGetAggregateElement(arrays, i)); i++)
    for (unsigned k = 0; (slot = LLVMGetAggregateElement(array, k)); k++)
      ir_list_add(&slots, slot);
  return slots;
}

static bool is_code(LLVMValueRef slot) { return LLVMIsAFunction(slot) || LLVMIsAGlobalAlias(slot); }

static LLVMValueRef counterpart(LLVMModuleRef device, LLVMValueRef function) {
  const char *name = ir_name(function);
  LLVMValueRef alias = LLVMGetNamedGlobalAlias(device, name, strlen(name));
  return alias ? alias : LLVMGetNamedFunction(device, name);
}

static bool is_for_device(LLVMModuleRef device, const struct ir_list *slots) {
  IR_EACH (slot, *slots)
    if (is_code(slot) && counterpart(device, slot) && !LLVMIsDeclaration(counterpart(device, slot)))
      return true;
  return false;
}

/* mapped_classes.c defines the functions that no file defines. The type_info slot becomes null,
 * since no device code reads it here. */
static LLVMValueRef copy_slot(LLVMModuleRef device, LLVMValueRef slot, LLVMTypeRef type) {
  LLVMContextRef context = LLVMGetModuleContext(device);
  if (LLVMIsAConstantExpr(slot) && LLVMGetConstOpcode(slot) == LLVMIntToPtr)
    return LLVMConstIntToPtr(LLVMConstInt(LLVMInt64TypeInContext(context),
                                          LLVMConstIntGetZExtValue(LLVMGetOperand(slot, 0)), false),
                             type);
  if (!is_code(slot))
    return LLVMConstNull(type);
  LLVMValueRef function = counterpart(device, slot);
  if (!function)
    function = LLVMAddFunction(device, ir_name(slot),
                               LLVMFunctionType(LLVMVoidTypeInContext(context), NULL, 0, false));
  return LLVMConstPointerCast(function, type);
}

static void copy_table(LLVMModuleRef device, LLVMValueRef table, struct ir_list *slots) {
  unsigned space = ir_target_of(device) == IR_AMD ? IR_GLOBAL_SPACE : IR_GENERIC_SPACE;
  LLVMTypeRef pointer = LLVMPointerTypeInContext(LLVMGetModuleContext(device), space);
  for (size_t i = 0; i < slots->count; i++)
    slots->items[i] = copy_slot(device, slots->items[i], pointer);
  LLVMValueRef value = LLVMConstArray2(pointer, slots->items, slots->count);
  LLVMValueRef copy = LLVMAddGlobalInAddressSpace(device, LLVMTypeOf(value), ir_name(table), space);
  LLVMSetInitializer(copy, value);
  LLVMSetGlobalConstant(copy, true);
  /* The copy may lack functions, so it is internal and cannot replace a table that clang built. */
  LLVMSetLinkage(copy, LLVMInternalLinkage);
}

void lt_copy_virtual_tables(LLVMModuleRef device, LLVMModuleRef host) {
  IR_EACH_GLOBAL (table, host) {
    if (!ir_name_starts(table, "_ZTV") || !LLVMGetInitializer(table) ||
        LLVMGetNamedGlobal(device, ir_name(table)))
      continue;
    struct ir_list slots = slots_of(table);
    if (is_for_device(device, &slots))
      copy_table(device, table, &slots);
    ir_list_free(&slots);
  }
}
