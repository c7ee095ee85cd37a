/* Keeps on the device the procedures that device code passes as arguments, points to, or calls as
 * final procedures.
 *
 * flang keeps only the procedures that device code calls by name. It removes the others, together
 * with the code that used their addresses, so an indirect call silently does nothing. OpenMP makes
 * any procedure that device code refers to `declare target`, and this edit marks each of them
 * so. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/operations.h"

#define VISITED "lighter.visited"

static void add_once(struct hlfir_list *code, MlirOperation symbol) {
  if (hlfir_has_attribute(symbol, VISITED))
    return;
  hlfir_set_attribute_text(symbol, VISITED, "unit");
  hlfir_list_add(code, symbol);
}

/* The table of a type's final procedures has the type's mangled name, with "E.s." in place of the
 * T. */
static void add_final_procedures(MlirOperation module, MlirType type, struct hlfir_list *code) {
  if (hlfir_kind_of(type) != HLFIR_DERIVED)
    return;
  MlirStringRef name = hlfir_derived_name(type);
  MlirOperation type_info = hlfir_symbol(module, name);
  if (!type_info.ptr || hlfir_has_attribute(type_info, "no_final") ||
      hlfir_has_attribute(type_info, VISITED))
    return;
  add_once(code, type_info);
  int scope = (int)((const char *)memrchr(name.data, 'T', name.length) - name.data);
  size_t size = name.length + sizeof "E.s.";
  char *table_name = hlfir_allocate(size, 1);
  snprintf(table_name, size, "%.*sE.s.%.*s", scope, name.data, (int)name.length - scope - 1,
           name.data + scope + 1);
  MlirOperation table = hlfir_symbol(module, mlirStringRefCreateFromCString(table_name));
  free(table_name);
  if (table.ptr)
    add_once(code, table);
  for (int i = 0; i < hlfir_component_count(type); i++)
    add_final_procedures(module, hlfir_element_type(hlfir_component_type(type, i)), code);
}

/* Adds the final procedures that a call of flang's runtime library may run. The library receives
 * the variable's descriptor, converted to an untyped one. A GPU's library aborts instead of calling
 * a final procedure, so it needs none. */
static void follow_library_call(MlirOperation module, MlirOperation call, struct hlfir_list *code) {
  if (hlfir_is_for_gpu(module) || !mlirOperationGetNumOperands(call))
    return;
  MlirOperation conversion = hlfir_definition(mlirOperationGetOperand(call, 0));
  MlirStringRef name = hlfir_string_attribute(call, "callee");
  if (hlfir_is(conversion, "fir.convert") &&
      (memmem(name.data, name.length, "Destroy", strlen("Destroy")) ||
       memmem(name.data, name.length, "Deallocate", strlen("Deallocate"))))
    add_final_procedures(
        module, hlfir_element_type(mlirValueGetType(mlirOperationGetOperand(conversion, 0))), code);
}

static void follow_references(MlirOperation module, MlirOperation within, struct hlfir_list *code) {
  struct hlfir_list references = hlfir_find(within, "fir.call fir.address_of");
  HLFIR_EACH (reference, references) {
    bool is_call = hlfir_is(reference, "fir.call");
    MlirOperation symbol =
        hlfir_symbol(module, hlfir_string_attribute(reference, is_call ? "callee" : "symbol"));
    if (!symbol.ptr)
      continue;
    if (is_call && hlfir_has_attribute(symbol, "fir.runtime"))
      follow_library_call(module, reference, code);
    if (!is_call && hlfir_is(symbol, "func.func"))
      hlfir_mark_declare_target(symbol);
    add_once(code, symbol); /* a global's initial value may point to a procedure too */
  }
  hlfir_list_free(&references);
}

void lt_edit_procedure_values(MlirOperation module) {
  if (!hlfir_is_for_device(module))
    return;
  struct hlfir_list code = hlfir_find(module, "omp.target");
  struct hlfir_list functions = hlfir_find(module, "func.func");
  HLFIR_EACH (function, functions)
    if (hlfir_is_declare_target(function))
      add_once(&code, function);
  HLFIR_EACH (part, code)
    follow_references(module, part, &code);
  HLFIR_EACH (part, code)
    hlfir_remove_attribute(part, VISITED);
  hlfir_list_free(&functions);
  hlfir_list_free(&code);
}
