/* Keeps the procedures that device code passes as arguments or points to.
 *
 * flang gives a device only those that it calls by name. It removes the others, and with them the
 * code that used their addresses, so such a call silently does nothing. OpenMP makes any procedure
 * that device code refers to `declare target`, and here each is marked so. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir.h"

#define VISITED "lighter.visited"

static void add_once(struct hlfir_list *code, MlirOperation symbol) {
  if (hlfir_has(symbol, VISITED))
    return;
  hlfir_set_text(symbol, VISITED, "unit");
  hlfir_list_add(code, symbol);
}

static void follow_references(MlirOperation module, MlirOperation within, struct hlfir_list *code) {
  struct hlfir_list references = hlfir_find(within, "fir.call fir.address_of");
  HLFIR_EACH (reference, references) {
    bool is_call = hlfir_is(reference, "fir.call");
    MlirOperation symbol =
        hlfir_symbol(module, hlfir_string(reference, is_call ? "callee" : "symbol"));
    if (!symbol.ptr)
      continue;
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
