/* Lets other threads and tasks change what a function's arguments point to.
 *
 * `noalias` promises the optimiser that nothing else reaches an argument during the call, and
 * `captures` that the function keeps no pointer to it. With OpenMP neither need hold. The optimiser
 * then keeps a shared variable in a register across a barrier or between two `critical` constructs,
 * or misses what a task writes after the call that made it has returned.
 *
 * - flang makes both promises for every dummy argument. The pass removes them from each procedure
 *   that may synchronise; alias tags still keep its arguments apart. A GPU's tasks run immediately,
 *   so there `captures` is true and stays.
 * - With -g, clang puts `noalias` on every variable that a GPU's region shares. The pass removes
 *   it.
 * - `restrict` becomes `noalias` too, and is all that C has to keep arguments apart. So it is
 *   removed only from a function that is seen to synchronise. */
#include <string.h>

#include "compiler/passes/common/hash_map.h"
#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

static bool is_openmp_synchronisation(LLVMValueRef function) {
  static const char *const words[] = {"barrier",  "critical",  "ordered",     "doacross", "flush",
                                      "taskwait", "taskgroup", "copyprivate", "reduce",   "_lock"};
  if (!ir_name_starts(function, "__kmpc_") && !ir_name_starts(function, "omp_"))
    return false;
  for (size_t i = 0; i < sizeof words / sizeof *words; i++)
    if (strstr(ir_name(function), words[i]))
      return true;
  return false;
}

/* Whether a function of another file or library is known not to synchronise with other threads. */
static bool never_synchronises(LLVMValueRef function) {
  const char *name = ir_name(function);
  return LLVMGetIntrinsicID(function) || !ir_call_may_write(function) ||
         ir_name_starts(function, "omp_") || ir_name_starts(function, "_Fortran") ||
         !strcmp(name, "malloc") || !strcmp(name, "free");
}

static bool synchronises_itself(LLVMValueRef function, bool unknown_code_counts) {
  if (LLVMIsDeclaration(function))
    return is_openmp_synchronisation(function) ||
           (unknown_code_counts && !never_synchronises(function));
  IR_EACH_INSTRUCTION (at, function)
    if (LLVMIsACallInst(at) ? unknown_code_counts && !ir_callee(at)
                            : LLVMIsAtomic(at) && LLVMGetOrdering(at) > LLVMAtomicOrderingMonotonic)
      return true;
  return false;
}

static void remove_from_arguments(LLVMValueRef function, const char *attribute) {
  unsigned kind = LLVMGetEnumAttributeKindForName(attribute, strlen(attribute));
  for (unsigned i = 1; i <= LLVMCountParams(function); i++)
    LLVMRemoveEnumAttributeAtIndex(function, i, kind);
}

void lt_repair_shared_arguments(LLVMModuleRef module) {
  bool is_fortran = ir_is_from_flang(module), is_gpu = ir_target_of(module) & IR_GPU;
  struct ir_list functions = {0};
  struct ir_map is_listed = {0};
  IR_EACH_FUNCTION (function, module) {
    if (is_gpu && strstr(ir_name(function), "_debug__"))
      remove_from_arguments(function, "noalias");
    if (synchronises_itself(function, is_fortran)) {
      ir_map_set(&is_listed, function, true);
      ir_list_add(&functions, function);
    }
  }
  IR_EACH (function, functions) {
    remove_from_arguments(function, "noalias");
    if (is_fortran && !is_gpu)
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
