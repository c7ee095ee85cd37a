/* Declares Lighter's edits of HLFIR, the MLIR dialect to which flang lowers Fortran. Each edit has
 * a file under edits/, which opens with flang's fault, what the edit makes of the code, and why
 * that is safe. To add an edit, declare it here and list it in edits.c, which fixes the order.
 *
 * flang compiles a file once for the host and then once for each device, and an edit sees each of
 * those modules. It must change a `target` construct's clauses in the same way in all of them.
 *
 * All edits run on the compiler's main thread, and change the module in place. flang owns the
 * module. */
#pragma once
#include <mlir-c/IR.h>

enum lt_edit_stage {
  /* Directly after lowering. Each item of a map clause is one omp.map.info. */
  LT_EDIT_EARLY,
  /* After flang's OpenMP passes. A descriptor and its data have a map each, `loop` and `do
   * concurrent` have become other constructs, and the host's functions have been removed from a
   * device's module. */
  LT_EDIT_LATE,
};

/* Runs a stage's edits. Returns false if an edit refused the code, in which case it has printed why
 * and the module must not be compiled further. */
bool lt_edit_module(MlirOperation module, enum lt_edit_stage stage);

/* Whether MLIR has reported an error since the early stage began. flang continues after some
 * errors. */
bool lt_edit_saw_errors(void);

/* Whether flang is in the middle of lowering a reduction of an array whose shape is known only at
 * run time. */
bool lt_is_lowering_reduced_array(MlirOperation module);

/* Belongs to no stage. The plugin calls it for each new hlfir.declare, before flang lowers the code
 * that follows the declaration. */
void lt_edit_private_bounds(MlirOperation declaration);

/* The attribute that lt_edit_cancellation leaves on each construct that can be cancelled. */
#define LT_CANCELLABLE_ATTRIBUTE "lighter.cancellable"

/* edits/constructs: constructs, and their clauses that are not about data */
void lt_edit_cancellation(MlirOperation module);
void lt_edit_critical(MlirOperation module);
void lt_edit_dependences(MlirOperation module);
void lt_edit_schedules(MlirOperation module);
void lt_edit_tasks(MlirOperation module);
void lt_edit_thread_limits(MlirOperation module);
void lt_edit_trip_counts(MlirOperation module);

/* edits/data_sharing: private copies, and what is shared */
void lt_edit_copyprivate(MlirOperation module);
void lt_edit_do_concurrent(MlirOperation module);
void lt_edit_linear(MlirOperation module);
void lt_edit_loop_variables(MlirOperation module);
void lt_edit_privates(MlirOperation module);
void lt_edit_recipes(MlirOperation module);
void lt_edit_task_sharing(MlirOperation module);

/* edits/derived_types: derived types, their components and their mappers */
void lt_edit_component_bounds(MlirOperation module);
void lt_edit_components(MlirOperation module);
void lt_edit_constructors(MlirOperation module);
void lt_edit_deep_copies(MlirOperation module);
void lt_edit_element_addresses(MlirOperation module);
void lt_edit_element_mappers(MlirOperation module);
void lt_edit_mappers(MlirOperation module);
void lt_edit_member_motion(MlirOperation module);
void lt_edit_recursive_mappers(MlirOperation module);
void lt_edit_restore_mappers(MlirOperation module);
void lt_edit_used_components(MlirOperation module);

/* edits/language: features of Fortran itself in device code */
void lt_edit_associate_names(MlirOperation module);
void lt_edit_complex_values(MlirOperation module);
void lt_edit_constants(MlirOperation module);
void lt_edit_internal_calls(MlirOperation module);
void lt_edit_procedure_values(MlirOperation module);
void lt_edit_shifts(MlirOperation module);

/* edits/maps: map clauses and data directives */
void lt_edit_absent_descriptors(MlirOperation module);
void lt_edit_characters(MlirOperation module);
void lt_edit_device_addresses(MlirOperation module);
void lt_edit_local_maps(MlirOperation module);
void lt_edit_optional_arguments(MlirOperation module);
void lt_edit_sections(MlirOperation module);
void lt_edit_shared_storage(MlirOperation module);
void lt_edit_strides(MlirOperation module);
void lt_edit_updates(MlirOperation module);

/* edits/reductions: reductions */
void lt_edit_loop_reductions(MlirOperation module);
void lt_edit_reduced_arrays(MlirOperation module);
void lt_edit_reduced_sections(MlirOperation module);
void lt_edit_reduction_names(MlirOperation module);
void lt_edit_simd_reductions(MlirOperation module);
void lt_edit_team_reductions(MlirOperation module);
