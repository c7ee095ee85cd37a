/* Lets other threads and tasks change a Fortran dummy argument.
 *
 * flang promises the optimiser that nothing else reaches an argument during the call (`noalias`),
 * and that the procedure keeps no pointer to it (`captures`). With OpenMP neither holds. The
 * optimiser then keeps a shared variable in a register across a barrier or between two `critical`
 * constructs, and misses what a task writes after the call that made it has returned.
 *
 * The promises go from each procedure that may synchronise. Its alias tags still keep its arguments
 * apart from each other. A GPU's tasks run at once, so there the second promise is true. */
#include <stdlib.h>
#include <string.h>

#include "compiler/passes/ir.h"
#include "compiler/passes/map.h"
#include "compiler/passes/passes.h"

/* The first compiler that a module names is its own. Any others wrote libraries. */
static bool is_from_flang(LLVMModuleRef module) {
  unsigned count = LLVMGetNamedMetadataNumOperands(module, "llvm.ident"), length;
  if (!count)
    return false;
  LLVMValueRef *compilers = (LLVMValueRef *)ir_allocate(count, sizeof(LLVMValueRef)), text;
  LLVMGetNamedMetadataOperands(module, "llvm.ident", compilers);
  LLVMGetMDNodeOperands(compilers[0], &text);
  free((void *)compilers);
  const char *name = LLVMGetMDString(text, &length);
  return memmem(name, length, "flang", strlen("flang"));
}

/* Whether a function of another file or library is known to leave other threads alone. */
static bool never_synchronises(LLVMValueRef function) {
  const char *name = ir_name(function);
  if (ir_name_starts(function, "omp_"))
    return !strstr(name, "_lock");
  return LLVMGetIntrinsicID(function) || !ir_call_may_write(function) ||
         ir_name_starts(function, "_Fortran") || !strcmp(name, "malloc") || !strcmp(name, "free");
}

static bool synchronises(LLVMValueRef instruction) {
  if (LLVMIsACallInst(instruction))
    return !ir_callee(instruction);
  return LLVMIsAtomic(instruction) && LLVMGetOrdering(instruction) > LLVMAtomicOrderingMonotonic;
}

static bool may_synchronise_itself(LLVMValueRef function) {
  if (LLVMIsDeclaration(function))
    return !never_synchronises(function);
  IR_EACH_INSTRUCTION (instruction, function)
    if (synchronises(instruction))
      return true;
  return false;
}

static void remove_from_arguments(LLVMValueRef function, const char *attribute) {
  unsigned kind = LLVMGetEnumAttributeKindForName(attribute, strlen(attribute));
  for (unsigned i = 1; i <= LLVMCountParams(function); i++)
    LLVMRemoveEnumAttributeAtIndex(function, i, kind);
}

void lt_share_arguments(LLVMModuleRef module) {
  if (!is_from_flang(module))
    return;
  struct ir_list functions = {0};
  struct ir_map is_listed = {0};
  IR_EACH_FUNCTION (function, module)
    if (may_synchronise_itself(function)) {
      ir_map_set(&is_listed, function, true);
      ir_list_add(&functions, function);
    }
  IR_EACH (function, functions) {
    remove_from_arguments(function, "noalias");
    if (!(ir_target_of(module) & IR_GPU))
      remove_from_arguments(function, "captures");
    struct ir_list calls = ir_calls_of(function);
    IR_EACH (call, calls)
      if (!ir_map_get(&is_listed, ir_function_of(call))) {
        ir_map_set(&is_listed, ir_function_of(call), true);
        ir_list_add(&functions, ir_function_of(call));
      }
    ir_list_free(&calls);
  }
  ir_map_free(&is_listed);
  ir_list_free(&functions);
}
