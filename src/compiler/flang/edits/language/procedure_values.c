/* Keeps the procedures that device code passes as arguments, points to, or finalises with.
 *
 * flang gives a device only those that it calls by name. It removes the others, and with them the
 * code that used their addresses, so such a call silently does nothing. OpenMP makes any procedure
 * that device code refers to `declare target`, and here each is marked so. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/operations.h"

#define VISITED "lighter.visited"

static void add_once(struct hlfir_list *code, MlirOperation symbol) {
  if (hlfir_has(symbol, VISITED))
    return;
  hlfir_set_text(symbol, VISITED, "unit");
  hlfir_list_add(code, symbol);
}

/* The table of a type's final procedures has the type's name, with "E.s." in place of its T. */
static void add_final_procedures(MlirOperation module, MlirType type, struct hlfir_list *code) {
  if (hlfir_kind_of(type) != HLFIR_DERIVED)
    return;
  MlirStringRef name = hlfir_derived_name(type);
  MlirOperation facts = hlfir_symbol(module, name);
  if (!facts.ptr || hlfir_has(facts, "no_final") || hlfir_has(facts, VISITED))
    return;
  add_once(code, facts);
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

/* flang's library gets a variable's descriptor, converted to one of no type. A GPU's stops at a
 * final procedure instead of calling it. */
static void follow_library_call(MlirOperation module, MlirOperation call, struct hlfir_list *code) {
  if (hlfir_is_for_gpu(module) || !mlirOperationGetNumOperands(call))
    return;
  MlirOperation conversion = hlfir_definition(mlirOperationGetOperand(call, 0));
  MlirStringRef name = hlfir_string(call, "callee");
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
        hlfir_symbol(module, hlfir_string(reference, is_call ? "callee" : "symbol"));
    if (!symbol.ptr)
      continue;
    if (is_call && hlfir_has(symbol, "fir.runtime"))
      follow_library_call(module, reference, code);
    if (!is_call && hlfir_is(symbol, "func.func"))
      hlfir_declare_target(symbol);
    add_once(code, symbol); /* a global's first value may point to a procedure too */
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
    hlfir_unset(part, VISITED);
  hlfir_list_free(&functions);
  hlfir_list_free(&code);
}
