/* Lets constants point to each other in a cycle, on NVIDIA. flang's type information for a
 * recursive type has such a cycle.
 *
 * PTX needs each global to be defined before any that points to it, and LLVM stops if there is no
 * such order. So the pointer that closes a cycle is initialised to null, and each kernel that might
 * read it stores it first. All threads store the same value, so none has to wait for another. */
#include "compiler/passes/common/hash_map.h"
#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

enum { UNSEEN, ON_PATH, DONE };

static void store_at_start(LLVMValueRef kernel, LLVMValueRef global, uint64_t offset,
                           LLVMValueRef value) {
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(kernel));
  LLVMValueRef at = ir_first_instruction(kernel);
  while (LLVMIsAAllocaInst(at))
    at = LLVMGetNextInstruction(at);
  LLVMBuilderRef builder = ir_builder_before(at);
  LLVMValueRef index = LLVMConstInt(LLVMInt64TypeInContext(context), offset, false);
  LLVMBuildStore(builder, value, LLVMConstGEP2(LLVMInt8TypeInContext(context), global, &index, 1));
  LLVMDisposeBuilder(builder);
}

static void store_in_kernels(LLVMValueRef global, uint64_t offset, LLVMValueRef value) {
  struct ir_list users = {0};
  struct ir_map is_listed = {0};
  ir_list_add(&users, global);
  IR_EACH (used, users)
    IR_EACH_USE (use, used) {
      LLVMValueRef user = LLVMGetUser(use);
      user = LLVMIsAInstruction(user) ? ir_function_of(user) : user;
      if (!ir_map_get(&is_listed, user))
        ir_list_add(&users, user);
      ir_map_set(&is_listed, user, true);
    }
  IR_EACH (user, users)
    if (LLVMIsAFunction(user) && ir_is_kernel(user))
      store_at_start(user, global, offset, value);
  ir_map_free(&is_listed);
  ir_list_free(&users);
}

static void visit(LLVMValueRef global, struct ir_map *states);

/* `value` is the part of the global's initialiser at that offset. Returns it with null in place of
 * each pointer that closes a cycle. */
static LLVMValueRef break_cycles(LLVMValueRef global, uint64_t offset, LLVMValueRef value,
                                 struct ir_map *states) {
  LLVMTypeRef type = LLVMTypeOf(value);
  if (LLVMGetTypeKind(type) == LLVMPointerTypeKind) {
    LLVMValueRef target = LLVMIsAGlobalVariable(ir_underlying_object(value));
    if (target)
      visit(target, states);
    if (!target || ir_map_get(states, target) != ON_PATH || !LLVMIsGlobalConstant(global) ||
        LLVMGetPointerAddressSpace(LLVMTypeOf(global)) > IR_GLOBAL_SPACE)
      return value;
    store_in_kernels(global, offset, value);
    return LLVMConstNull(type);
  }
  if (!LLVMIsAConstantStruct(value) && !LLVMIsAConstantArray(value))
    return value;
  LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(global));
  bool is_struct = LLVMIsAConstantStruct(value);
  struct ir_list parts = {0};
  for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(value); i++) {
    LLVMValueRef part = LLVMGetOperand(value, i);
    uint64_t start = is_struct ? LLVMOffsetOfElement(layout, type, i)
                               : i * LLVMABISizeOfType(layout, LLVMTypeOf(part));
    ir_list_add(&parts, break_cycles(global, offset + start, part, states));
  }
  value = is_struct ? LLVMConstNamedStruct(type, parts.items, (unsigned)parts.count)
                    : LLVMConstArray2(LLVMGetElementType(type), parts.items, parts.count);
  ir_list_free(&parts);
  return value;
}

static void visit(LLVMValueRef global, struct ir_map *states) {
  if (ir_map_get(states, global) || LLVMIsDeclaration(global))
    return;
  ir_map_set(states, global, ON_PATH);
  LLVMValueRef value = break_cycles(global, 0, LLVMGetInitializer(global), states);
  if (value != LLVMGetInitializer(global)) {
    LLVMSetInitializer(global, value);
    LLVMSetGlobalConstant(global, false);
  }
  ir_map_set(states, global, DONE);
}

void lt_break_circular_constants(LLVMModuleRef module) {
  struct ir_map states = {0};
  IR_EACH_GLOBAL (global, module)
    visit(global, &states);
  ir_map_free(&states);
}
