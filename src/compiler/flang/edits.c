/* Lists the edits of each stage in the order in which they run, and runs them. */
#include "compiler/flang/edits.h"

#include <mlir-c/Diagnostics.h>

#include "compiler/flang/hlfir/refuse.h"

typedef void edit(MlirOperation module);

// clang-format off
static edit *const early[] = {
    lt_edit_strides,
    lt_edit_reduction_names,
    lt_edit_constants,
    lt_edit_shifts,
    lt_edit_component_bounds,
    lt_edit_device_addresses,
    lt_edit_optional_arguments,
    lt_edit_task_sharing,
    lt_edit_internal_calls,
    lt_edit_loop_variables,
    lt_edit_linear,
    lt_edit_loop_reductions,
    lt_edit_simd_reductions,
    lt_edit_reduced_sections,
    lt_edit_procedure_values,
    lt_edit_recipes,
    lt_edit_element_addresses,
    lt_edit_member_motion,
    lt_edit_components,
    lt_edit_used_components,
    lt_edit_recursive_mappers,
    lt_edit_element_mappers,
    lt_edit_mappers, /* last, because it hides what regions use */
    NULL,
};

static edit *const late[] = {
    lt_edit_restore_mappers,

    /* Reductions */
    lt_edit_reduced_arrays,
    lt_edit_constructors,
    lt_edit_team_reductions,

    /* Data */
    lt_edit_absent_descriptors,
    lt_edit_do_concurrent,
    lt_edit_privates,
    lt_edit_characters,
    lt_edit_local_maps,
    lt_edit_dependences,
    lt_edit_updates,
    lt_edit_sections,
    lt_edit_shared_storage,
    lt_edit_deep_copies,
    lt_edit_complex_values,
    lt_edit_associate_names,

    /* Constructs and their clauses */
    lt_edit_cancellation,
    lt_edit_schedules,
    lt_edit_thread_limits,
    lt_edit_trip_counts,
    lt_edit_tasks,
    lt_edit_critical,
    lt_edit_copyprivate,
    NULL,
};
// clang-format on

static bool saw_errors;

/* Returning failure tells MLIR that the diagnostic is unhandled, so it is printed as usual. */
static MlirLogicalResult note_error(MlirDiagnostic diagnostic, void *unused) {
  (void)unused;
  saw_errors |= mlirDiagnosticGetSeverity(diagnostic) == MlirDiagnosticError;
  return mlirLogicalResultFailure();
}

bool lt_edit_saw_errors(void) { return saw_errors; }

bool lt_edit_module(MlirOperation module, enum lt_edit_stage stage) {
  if (stage == LT_EDIT_EARLY)
    mlirContextAttachDiagnosticHandler(mlirOperationGetContext(module), note_error, NULL, NULL);
  for (edit *const *each = stage == LT_EDIT_EARLY ? early : late; *each; each++)
    (*each)(module);
  return !hlfir_refusal_count();
}
