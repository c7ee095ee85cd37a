/* Lets a task share the variables that are shared in the enclosing `parallel` or `teams`.
 *
 * flang applies that rule only under a directive that starts with `parallel`. Under `target
 * parallel`, `teams` or `distribute parallel do`, it makes each variable that no clause names
 * `firstprivate`, so what the task writes is lost. This edit removes such a copy if the original is
 * declared outside the innermost `parallel` or `teams`. */
#include <stdlib.h>
#include <string.h>

#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"
#include "compiler/flang/hlfir/source.h"

/* A clause passes an array through a temporary descriptor. Returns the store that fills that
 * descriptor, or null if `item` is the variable itself. */
static MlirOperation store_into(MlirValue item) {
  MlirOperation store = {0};
  if (!hlfir_is(hlfir_definition(item), "fir.alloca"))
    return store;
  struct hlfir_list users = hlfir_users(item);
  HLFIR_EACH (user, users)
    if (hlfir_is(user, "fir.store"))
      store = user;
  hlfir_list_free(&users);
  return store;
}

static MlirOperation declaration_of(MlirValue item) {
  MlirOperation store = store_into(item);
  MlirOperation at = hlfir_definition(store.ptr ? mlirOperationGetOperand(store, 0) : item);
  while (hlfir_is(at, "fir.embox fir.rebox fir.load fir.convert fir.emboxchar fir.unboxchar"))
    at = hlfir_definition(mlirOperationGetOperand(at, 0));
  return at;
}

/* Whether the private copy comes from an explicit clause. flang shares static variables correctly,
 * so a copy of one always does, although the clause may use another name for the variable, or the
 * name of its common block. */
static bool is_from_clause(MlirOperation module, const char *directive, MlirOperation declaration) {
  enum { STORAGE = 4 };
  return hlfir_symbol(module, hlfir_string_attribute(declaration, "uniq_name")).ptr ||
         (hlfir_operand_count(declaration, STORAGE) && strchr(directive, '/')) ||
         hlfir_clause_has(directive, "firstprivate", hlfir_source_name(declaration));
}

/* Returns the shared variable for use inside the task. The task may outlive the stack frame that
 * created it, so it gets its own copy of a temporary descriptor. */
static MlirValue build_original(MlirOperation task, MlirValue item) {
  MlirOperation store = store_into(item);
  if (!store.ptr)
    return item;
  struct hlfir_place place = hlfir_at_start(
      hlfir_is(task, "omp.task") ? task : mlirBlockGetFirstOperation(hlfir_body(task)));
  MlirValue descriptor = mlirOperationGetOperand(store, 0);
  if (hlfir_is(hlfir_definition(descriptor), "fir.embox fir.rebox fir.load"))
    descriptor = mlirOperationGetResult(hlfir_build_copy(place, hlfir_definition(descriptor)), 0);
  MlirValue own = hlfir_build_local(place, mlirValueGetType(descriptor));
  hlfir_build_store(place, descriptor, own);
  return own;
}

static void edit_task(MlirOperation module, MlirOperation task, MlirOperation team) {
  const char *directive = hlfir_directive_of(task);
  if (!*directive || strstr(directive, "default("))
    return;
  int segment = hlfir_is(task, "omp.task") ? TASK_PRIVATES : TASKLOOP_PRIVATES;
  int count = hlfir_operand_count(task, segment), kept = 0;
  int first = hlfir_operand_count(task, TASK_IN_REDUCTIONS); /* their arguments come first */
  MlirAttribute *symbols = hlfir_allocate((size_t)count, sizeof *symbols);
  for (int i = 0; i < count; i++) {
    symbols[kept] = mlirArrayAttrGetElement(hlfir_attribute(task, "private_syms"), i);
    MlirValue item = hlfir_operand(task, segment, kept);
    MlirOperation declaration = declaration_of(item);
    if (!hlfir_is_firstprivate(module, symbols[kept]) || !hlfir_is(declaration, "hlfir.declare") ||
        hlfir_is_inside(mlirOperationGetResult(declaration, 0), team) ||
        is_from_clause(module, directive, declaration)) {
      kept++;
      continue;
    }
    mlirValueReplaceAllUsesOfWith(mlirBlockGetArgument(hlfir_body(task), first + kept),
                                  build_original(task, item));
    mlirBlockEraseArgument(hlfir_body(task), (unsigned)(first + kept));
    hlfir_remove_operand(task, segment, kept);
  }
  hlfir_remove_attribute(task, "private_syms");
  if (kept)
    hlfir_set_attribute(task, "private_syms",
                        mlirArrayAttrGet(mlirOperationGetContext(task), kept, symbols));
  free(symbols);
}

void lt_edit_task_sharing(MlirOperation module) {
  struct hlfir_list tasks = hlfir_find(module, "omp.task omp.taskloop");
  HLFIR_EACH (task, tasks) {
    MlirOperation team = hlfir_enclosing(task, "omp.parallel omp.teams omp.target");
    if (hlfir_is(team, "omp.parallel omp.teams"))
      edit_task(module, task, team);
  }
  hlfir_list_free(&tasks);
}
