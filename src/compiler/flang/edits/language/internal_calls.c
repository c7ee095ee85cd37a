/* Lets a `target` region call an internal procedure: one that follows `contains` in another
 * procedure.
 *
 * If any internal procedure uses a variable of the enclosing procedure, flang passes each of them a
 * table of all such variables. The table is outside the region, so the code fails flang's own
 * verifier. This edit makes the region pass a table of nulls instead. OpenMP gives a procedure on a
 * device no access to those variables, so the edit refuses a call that would use one. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/build.h"
#include "compiler/flang/hlfir/refuse.h"

static MlirOperation callee_of(MlirOperation module, MlirOperation call) {
  return hlfir_symbol(module, hlfir_string_attribute(call, "callee"));
}

/* Whether the value is a table that the call passes to an internal procedure. */
static bool passes_table(MlirOperation module, MlirOperation call, MlirValue value) {
  return hlfir_is(call, "fir.call") &&
         mlirTypeIsATuple(hlfir_type_inside(mlirValueGetType(value))) &&
         hlfir_has_attribute(call, "callee") &&
         hlfir_has_attribute(callee_of(module, call), "fir.host_symbol");
}

/* Returns the declaration of a variable that is read from the table `value` and then used, or null.
 * `seen` lists the calls that have already been followed. */
static MlirOperation find_used(MlirOperation module, MlirValue value, struct hlfir_list *seen);

static MlirOperation find_used_in_callee(MlirOperation module, MlirOperation call,
                                         struct hlfir_list *seen) {
  HLFIR_EACH (earlier, *seen)
    if (mlirOperationEqual(earlier, call))
      return (MlirOperation){0};
  hlfir_list_add(seen, call);
  MlirBlock body = hlfir_body(callee_of(module, call));
  return find_used(module, mlirBlockGetArgument(body, mlirBlockGetNumArguments(body) - 1), seen);
}

static MlirOperation find_used(MlirOperation module, MlirValue value, struct hlfir_list *seen) {
  MlirOperation found = {0};
  struct hlfir_list users = hlfir_users(value);
  HLFIR_EACH (user, users) {
    if (!found.ptr && passes_table(module, user, value))
      found = find_used_in_callee(module, user, seen);
    else
      for (intptr_t i = 0; !found.ptr && i < mlirOperationGetNumResults(user); i++)
        if (!hlfir_is(user, "hlfir.declare"))
          found = find_used(module, mlirOperationGetResult(user, i), seen);
        else if (mlirValueGetFirstUse(mlirOperationGetResult(user, i)).ptr)
          found = user;
  }
  hlfir_list_free(&users);
  return found;
}

static void edit_call(MlirOperation module, MlirOperation call, intptr_t table) {
  struct hlfir_list seen = {0};
  MlirOperation used = find_used_in_callee(module, call, &seen);
  hlfir_list_free(&seen);
  if (used.ptr) {
    MlirStringRef name = hlfir_source_name(used);
    hlfir_refuse(call,
                 "a `target` region calls an internal procedure that uses `%.*s` of the enclosing "
                 "procedure; pass the variable as an argument",
                 (int)name.length, name.data);
  }
  struct hlfir_place place = hlfir_before(call);
  MlirType type = hlfir_type_inside(mlirValueGetType(mlirOperationGetOperand(call, table)));
  MlirValue nulls = hlfir_build_local(place, type);
  hlfir_build_store(place, hlfir_build_value(place, "fir.zero_bits", type, HLFIR_NO_VALUES, NULL),
                    nulls);
  mlirOperationSetOperand(call, table, nulls);
}

void lt_edit_internal_calls(MlirOperation module) {
  struct hlfir_list calls = hlfir_find(module, "fir.call");
  HLFIR_EACH (call, calls) {
    intptr_t last = mlirOperationGetNumOperands(call) - 1;
    if (last >= 0 && hlfir_enclosing(call, "omp.target").ptr &&
        passes_table(module, call, mlirOperationGetOperand(call, last)))
      edit_call(module, call, last);
  }
  hlfir_list_free(&calls);
}
