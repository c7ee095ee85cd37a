/* Repairs calls through pointers that the host made.
 *
 * A pointer to an `indirect` function, and a mapped object's pointer to its virtual table, hold
 * host addresses. clang 22 uses them on the device as they are. The repair looks each one up in a
 * table that the host's runtime writes. The lookup returns any other address unchanged, so looking
 * up too many is harmless. There are three passes:
 *
 * - When compiling for a device, one marks indirect calls, looks up each address that may be a slot
 *   in a virtual table, and exports each virtual table.
 * - When compiling for the host, one registers the host's tables under the exported names.
 * - When linking for a device, one adds the lookup to the marked calls if any function is
 *   `indirect`, and removes the lookups and exports that the program does not need. */
#include <stdlib.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/common/library.h"
#include "compiler/passes/common/offload_entries.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/repairs/dispatch/lookup.h"
#include "omp/common/abi.h"

static const char call_mark[] = "lighter-may-call-host-address";
static const char prefix[] = "__lighter_vtable_"; /* of each exported pointer to a table */

LLVMValueRef lookup_build_call(LLVMValueRef user, LLVMValueRef address) {
  LLVMBuilderRef builder = ir_builder_before(user);
  LLVMTypeRef type = LLVMTypeOf(address);
  LLVMTypeRef generic = LLVMPointerTypeInContext(LLVMGetTypeContext(type), IR_GENERIC_SPACE);
  address = LLVMBuildPointerCast(builder, address, generic, "");
  address = ir_build_call(builder, LOOKUP_FUNCTION, generic, &address, 1);
  LLVMValueRef function = ir_callee(address);
  ir_remove_attribute(function, "convergent");
  ir_add_attribute(function, "memory"); /* none: the table never changes while code runs */
  ir_add_attribute(function, "willreturn");
  address = LLVMBuildPointerCast(builder, address, type, "");
  LLVMDisposeBuilder(builder);
  return address;
}

/* If the value is loaded at an offset from a pointer that was itself loaded, as a virtual table's
 * slot is, returns that offset. Otherwise returns null. */
static LLVMValueRef slot_offset(LLVMValueRef value) {
  LLVMValueRef slot = LLVMIsALoadInst(value) ? LLVMGetOperand(value, 0) : NULL;
  if (!LLVMIsAGetElementPtrInst(slot) || LLVMGetNumOperands(slot) != 2)
    return NULL;
  LLVMValueRef table = LLVMIsALoadInst(ir_strip_casts(LLVMGetOperand(slot, 0)));
  return table ? LLVMGetOperand(slot, 1) : NULL;
}

static void look_up_slot(LLVMValueRef load) {
  LLVMSetOperand(load, 0, lookup_build_call(load, LLVMGetOperand(load, 0)));
}

/* Offsets to virtual bases, and those that thunks add, lie at negative offsets in a virtual
 * table. */
static bool may_load_base_offset(LLVMValueRef instruction) {
  LLVMValueRef offset = slot_offset(instruction);
  if (!LLVMIsAConstantInt(offset) || LLVMConstIntGetSExtValue(offset) >= 0)
    return false;
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(instruction));
  return LLVMTypeOf(instruction) == LLVMInt64TypeInContext(context) &&
         LLVMGetGEPSourceElementType(LLVMGetOperand(instruction, 0)) ==
             LLVMInt8TypeInContext(context);
}

static void mark_call(LLVMValueRef call) {
  LLVMValueRef callee = ir_strip_casts(LLVMGetCalledValue(call));
  if (LLVMIsAConstant(callee) || LLVMIsAInlineAsm(callee))
    return;
  ir_add_attribute(call, call_mark);
  if (slot_offset(callee))
    look_up_slot(callee);
  /* A pointer to a member function may be virtual or not. */
  for (unsigned i = 0; LLVMIsAPHINode(callee) && i < LLVMCountIncoming(callee); i++)
    if (slot_offset(ir_strip_casts(LLVMGetIncomingValue(callee, i))))
      look_up_slot(ir_strip_casts(LLVMGetIncomingValue(callee, i)));
}

void lookup_export_table(LLVMModuleRef module, LLVMValueRef table) {
  char *name = ir_export_name(prefix, table);
  if (!LLVMGetNamedGlobal(module, name))
    ir_export_pointer(module, name, table);
  free(name);
}

void lt_mark_indirect_calls(LLVMModuleRef module) {
  IR_EACH_FUNCTION (function, module)
    IR_EACH_INSTRUCTION (instruction, function)
      if (LLVMIsACallInst(instruction) || LLVMIsAInvokeInst(instruction))
        mark_call(instruction);
      else if (may_load_base_offset(instruction))
        look_up_slot(instruction);
  IR_EACH_GLOBAL (table, module)
    if (ir_name_starts(table, "_ZTV") && !LLVMIsDeclaration(table) &&
        LLVMGetLinkage(table) != LLVMAvailableExternallyLinkage)
      lookup_export_table(module, table);
}

static void register_table(LLVMModuleRef module, const struct ir_export *export) {
  ir_add_entry(module, export->symbol, ir_find_or_declare(module, export->original), export->size,
               TGT_ENTRY_VTABLE);
}

void lt_register_virtual_tables(LLVMModuleRef module) {
  ir_each_export(module, prefix, register_table);
}

/* Returns whether any lookup is left. An address in the device's own table needs none. */
static bool remove_needless_lookups(LLVMModuleRef module, bool has_tables) {
  struct ir_list calls = ir_calls_of(LLVMGetNamedFunction(module, LOOKUP_FUNCTION));
  bool is_any_left = false;
  IR_EACH (call, calls) {
    LLVMValueRef address = LLVMGetOperand(call, 0);
    if (has_tables && !LLVMIsAGlobalValue(ir_underlying_object(address))) {
      is_any_left = true;
      continue;
    }
    LLVMReplaceAllUsesWith(call, address);
    LLVMInstructionEraseFromParent(call);
  }
  ir_list_free(&calls);
  return is_any_left;
}

static bool look_up_callees(LLVMModuleRef module) {
  bool has_any = false;
  IR_EACH_FUNCTION (function, module)
    IR_EACH_INSTRUCTION (call, function)
      if ((LLVMIsACallInst(call) || LLVMIsAInvokeInst(call)) && !ir_callee(call) &&
          ir_has_attribute(call, call_mark)) {
        LLVMSetOperand(call, (unsigned)LLVMGetNumOperands(call) - 1,
                       lookup_build_call(call, LLVMGetCalledValue(call)));
        ir_remove_attribute(call, call_mark);
        has_any = true;
      }
  return has_any;
}

void lt_link_indirect_calls(LLVMModuleRef module) {
  struct ir_list exports = {0};
  bool has_indirect_function = false;
  IR_EACH_GLOBAL (global, module)
    if (ir_name_starts(global, prefix))
      ir_list_add(&exports, global);
    else if (ir_name_starts(global, "__omp_offloading_") && LLVMGetInitializer(global))
      has_indirect_function |= LLVMIsAFunction(ir_strip_casts(LLVMGetInitializer(global))) != NULL;
  bool needs_lookup = remove_needless_lookups(module, exports.count);
  if (!needs_lookup)
    IR_EACH (export, exports)
      LLVMDeleteGlobal(export);
  ir_list_free(&exports);
  if ((has_indirect_function && look_up_callees(module)) || needs_lookup)
    ir_link_support(module, "lookup");
}
