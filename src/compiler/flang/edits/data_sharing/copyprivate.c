/* Refuses, on a GPU, `copyprivate` of a variable that has a descriptor.
 *
 * No GPU thread can read another's stack. So the device runtime calls flang's copy procedure twice:
 * to assign the value to zeroed heap memory, and from there to each thread. flang passes the
 * runtime neither a type nor a size, so the runtime cannot set up a descriptor in that memory. A
 * pointer is allowed, because its descriptor is only copied. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/operations.h"
#include "compiler/flang/hlfir/refuse.h"
#include "compiler/flang/hlfir/types.h"

static bool needs_descriptor(MlirType variable) {
  if (hlfir_kind_of(variable) == HLFIR_REFERENCE)
    variable = hlfir_type_inside(variable);
  if (hlfir_kind_of(variable) != HLFIR_DESCRIPTOR)
    return hlfir_has_indirect_parts(hlfir_element_type(variable));
  return hlfir_is_allocatable(variable) ||
         hlfir_kind_of(hlfir_type_inside(variable)) != HLFIR_REFERENCE;
}

void lt_edit_copyprivate(MlirOperation module) {
  if (!hlfir_is_for_gpu(module))
    return;
  struct hlfir_list singles = hlfir_find(module, "omp.single");
  HLFIR_EACH (single, singles)
    for (intptr_t i = 0;
         hlfir_has_attribute(single, "copyprivate_syms") && i < mlirOperationGetNumOperands(single);
         i++)
      if (needs_descriptor(mlirValueGetType(mlirOperationGetOperand(single, i))))
        hlfir_refuse(single, "on a GPU, copyprivate needs a variable of a fixed size with nothing "
                             "allocatable in it; pass the values through a shared variable");
  hlfir_list_free(&singles);
}
