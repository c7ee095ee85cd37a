/* Repairs the compilers' claim that the iterations of a SIMD loop share no memory.
 *
 * For `simd`, `loop` and `order(concurrent)`, clang and flang put each access in an access group
 * and tell the vectoriser that none depends on another iteration's. That would hold if each lane
 * had its own copy of what is private or reduced, but they make one copy for the whole loop. A copy
 * that stays in memory, such as an array, then loses updates.
 *
 * The pass removes the group from every access that may reach the function's own variables, or a
 * callee's. If the optimiser puts those in registers, the accesses vanish and the claim stands
 * again. If not, the vectoriser analyses the loop as it would any other. */
#include "compiler/passes/common/ir.h"
#include "compiler/passes/common/set.h"
#include "compiler/passes/passes.h"

static bool is_pointer(LLVMValueRef value) {
  return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
}

static bool calls_intrinsic(LLVMValueRef instruction) {
  return ir_callee(instruction) && LLVMGetIntrinsicID(ir_callee(instruction));
}

/* Whether the variable is only ever loaded and stored whole, so that no pointer can reach it. */
static bool is_plain_variable(LLVMValueRef address) {
  IR_EACH_USE (use, address) {
    LLVMValueRef user = LLVMGetUser(use);
    if (!LLVMIsALoadInst(user) && !(LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != address) &&
        !(ir_callee(user) && ir_name_starts(ir_callee(user), "llvm.lifetime")) &&
        !(LLVMIsAAddrSpaceCastInst(user) && is_plain_variable(user)))
      return false;
  }
  return true;
}

/* Private copies that are not on the stack come from these functions. */
static bool is_allocation(LLVMValueRef instruction) {
  static const char *const names[] = {"__kmpc_alloc", "__kmpc_aligned_alloc", "__kmpc_alloc_shared",
                                      "__kmpc_task_reduction_get_th_data"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++)
    if (ir_is_call_of(instruction, names[i]))
      return true;
  return false;
}

static bool is_private_memory(LLVMValueRef instruction) {
  return is_allocation(instruction) ||
         (LLVMIsAAllocaInst(instruction) && !is_plain_variable(instruction));
}

static bool is_scalar_variable(LLVMValueRef instruction) {
  if (!LLVMIsAAllocaInst(instruction) || !LLVMIsAConstant(LLVMGetOperand(instruction, 0)))
    return false;
  LLVMTypeKind kind = LLVMGetTypeKind(LLVMGetAllocatedType(instruction));
  return kind != LLVMArrayTypeKind && kind != LLVMStructTypeKind;
}

/* When a call is inlined, its group goes on all of the callee's accesses. So this returns the
 * functions that have an array or a struct of their own, may have one, or call such a function. */
static struct ir_set functions_with_memory(LLVMModuleRef module) {
  struct ir_set found = {0};
  IR_EACH_FUNCTION (function, module) {
    if (LLVMIsDeclaration(function) && !LLVMGetIntrinsicID(function))
      ir_set_add(&found, function);
    IR_EACH_INSTRUCTION (instruction, function)
      if ((!is_scalar_variable(instruction) && is_private_memory(instruction)) ||
          (LLVMIsACallInst(instruction) && !ir_callee(instruction)))
        ir_set_add(&found, function);
  }
  IR_EACH (function, found.members)
    IR_EACH_USE (use, function)
      if (ir_callee(LLVMGetUser(use)))
        ir_set_add(&found, ir_function_of(LLVMGetUser(use)));
  return found;
}

/* Adds the pointers that are loaded from a variable, which may be behind a cast. */
static void add_loads(struct ir_set *pointers, LLVMValueRef address) {
  IR_EACH_USE (use, address) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAAddrSpaceCastInst(user))
      add_loads(pointers, user);
    else if (LLVMIsALoadInst(user) && is_pointer(user))
      ir_set_add(pointers, user);
  }
}

/* flang outlines a device's loop after it has made the private copies. The body loads their
 * addresses, among others, in values whose names start with "loadgep_". */
static bool is_outer_variable(LLVMValueRef instruction) {
  return is_pointer(instruction) && ir_name_starts(instruction, "loadgep_");
}

/* What a private object points to counts as private too: it may be a container or a descriptor. */
static struct ir_set private_pointers(LLVMValueRef function) {
  struct ir_set pointers = {0}, holders = {0};
  IR_EACH_INSTRUCTION (instruction, function)
    if (is_private_memory(instruction) || is_outer_variable(instruction))
      ir_set_add(&pointers, instruction);
  IR_EACH (pointer, pointers.members)
    IR_EACH_USE (use, pointer) {
      LLVMValueRef user = LLVMGetUser(use);
      LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(user));
      if (kind == LLVMPointerTypeKind || kind == LLVMStructTypeKind)
        ir_set_add(&pointers, user);
      if (!LLVMIsAStoreInst(user))
        continue;
      LLVMValueRef holder = ir_strip_casts(LLVMGetOperand(user, 1));
      if (LLVMIsAAllocaInst(holder) && ir_set_add(&holders, holder))
        add_loads(&pointers, holder);
    }
  ir_set_free(&holders);
  return pointers;
}

static bool has_groups(LLVMValueRef function, unsigned group) {
  IR_EACH_INSTRUCTION (instruction, function)
    if (LLVMGetMetadata(instruction, group))
      return true;
  return false;
}

static bool may_reach_own_memory(LLVMValueRef instruction, const struct ir_set *pointers,
                                 const struct ir_set *callees) {
  if (LLVMIsAStoreInst(instruction))
    return ir_set_has(pointers, LLVMGetOperand(instruction, 1));
  if ((LLVMIsACallInst(instruction) || LLVMIsAInvokeInst(instruction)) &&
      !calls_intrinsic(instruction) &&
      (!ir_callee(instruction) || ir_set_has(callees, ir_callee(instruction))))
    return true;
  for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
    if (ir_set_has(pointers, LLVMGetOperand(instruction, (unsigned)i)))
      return true;
  return false;
}

void lt_ungroup_private_accesses(LLVMModuleRef module) {
  unsigned group = ir_metadata_kind(module, "llvm.access.group");
  struct ir_list functions = {0};
  IR_EACH_FUNCTION (function, module)
    if (has_groups(function, group))
      ir_list_add(&functions, function);
  if (!functions.count)
    return;
  struct ir_set callees = functions_with_memory(module);
  IR_EACH (function, functions) {
    struct ir_set pointers = private_pointers(function);
    IR_EACH_INSTRUCTION (instruction, function)
      if (may_reach_own_memory(instruction, &pointers, &callees))
        LLVMSetMetadata(instruction, group, NULL);
    ir_set_free(&pointers);
  }
  ir_set_free(&callees);
  ir_list_free(&functions);
}
