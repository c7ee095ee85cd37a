/* Makes the `simd` part of a `do simd` reduce an array into its thread's private copy.
 *
 * flang gives both constructs the original array. All threads then combine their `simd` copies into
 * the original at the same time, and updates are lost. For scalars flang passes the `do`
 * construct's private copy to `simd`, and this edit does the same for arrays. Both constructs list
 * the clause's variables in the same order. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/operations.h"

enum { DO_PRIVATES = 4, DO_REDUCTIONS = 5, SIMD_REDUCTIONS = 6 };

void lt_edit_simd_reductions(MlirOperation module) {
  struct hlfir_list constructs = hlfir_find(module, "omp.simd");
  HLFIR_EACH (simd, constructs) {
    MlirOperation loop = mlirOperationGetParentOperation(simd);
    int count = hlfir_operand_count(simd, SIMD_REDUCTIONS);
    if (!hlfir_is(loop, "omp.wsloop") || hlfir_operand_count(loop, DO_REDUCTIONS) != count)
      continue;
    for (int i = 0; i < count; i++)
      hlfir_set_operand(
          simd, SIMD_REDUCTIONS, i,
          mlirBlockGetArgument(hlfir_body(loop), hlfir_operand_count(loop, DO_PRIVATES) + i));
  }
  hlfir_list_free(&constructs);
}
