/* Lighter's edits of flang's HLFIR. Each has a file in edits/, which opens with flang's fault, what
 * the edit makes of the code, and why that is safe. edits.c has their order.
 *
 * flang compiles a file for the host and then for each device, and an edit sees each of those
 * modules. What it does to a `target` construct's clauses must be the same in all of them. */
#pragma once
#include <mlir-c/IR.h>

enum lt_edit_stage {
  /* Straight after lowering. Each item of a map clause is one omp.map.info. */
  LT_EDIT_EARLY,
  /* After flang's OpenMP passes. A descriptor and its data have a map each, `loop` and
   * `do concurrent` have become other constructs, and a device has lost the host's functions. */
  LT_EDIT_LATE,
};

/* Runs a stage's edits. False if one refused the code, in which case it has printed why. */
bool lt_edit_module(MlirOperation module, enum lt_edit_stage stage);

/* Whether MLIR has reported an error since the early stage. flang goes on after some of them. */
bool lt_edit_saw_errors(void);

/* Whether flang is now lowering the reduction of an array of run-time shape. */
bool lt_is_lowering_reduced_array(MlirOperation module);

/* For each hlfir.declare, while flang is still lowering what follows it. */
void lt_edit_private_bounds(MlirOperation declaration);

/* Reductions */
void lt_edit_constructors(MlirOperation module);
void lt_edit_loop_reductions(MlirOperation module);
void lt_edit_reduced_arrays(MlirOperation module);
void lt_edit_reduced_sections(MlirOperation module);
void lt_edit_reduction_names(MlirOperation module);
void lt_edit_simd_reductions(MlirOperation module);
void lt_edit_team_reductions(MlirOperation module);

/* Data */
void lt_edit_absent_descriptors(MlirOperation module);
void lt_edit_associate_names(MlirOperation module);
void lt_edit_characters(MlirOperation module);
void lt_edit_complex_values(MlirOperation module);
void lt_edit_component_bounds(MlirOperation module);
void lt_edit_element_addresses(MlirOperation module);
void lt_edit_element_mappers(MlirOperation module);
void lt_edit_recursive_mappers(MlirOperation module);
void lt_edit_components(MlirOperation module);
void lt_edit_constants(MlirOperation module);
void lt_edit_deep_copies(MlirOperation module);
void lt_edit_device_addresses(MlirOperation module);
void lt_edit_internal_calls(MlirOperation module);
void lt_edit_local_maps(MlirOperation module);
void lt_edit_mappers(MlirOperation module);
void lt_edit_member_motion(MlirOperation module);
void lt_edit_optional_arguments(MlirOperation module);
void lt_edit_privates(MlirOperation module);
void lt_edit_procedure_values(MlirOperation module);
void lt_edit_recipes(MlirOperation module);
void lt_edit_restore_mappers(MlirOperation module);
void lt_edit_sections(MlirOperation module);
void lt_edit_shared_storage(MlirOperation module);
void lt_edit_shifts(MlirOperation module);
void lt_edit_strides(MlirOperation module);
void lt_edit_task_sharing(MlirOperation module);
void lt_edit_updates(MlirOperation module);

/* Constructs and their clauses */
void lt_edit_cancellation(MlirOperation module);
void lt_edit_copyprivate(MlirOperation module);
void lt_edit_critical(MlirOperation module);
void lt_edit_dependences(MlirOperation module);
void lt_edit_do_concurrent(MlirOperation module);
void lt_edit_linear(MlirOperation module);
void lt_edit_loop_variables(MlirOperation module);
void lt_edit_schedules(MlirOperation module);
void lt_edit_tasks(MlirOperation module);
void lt_edit_thread_limits(MlirOperation module);
void lt_edit_trip_counts(MlirOperation module);
