/* The entry point of each of Lighter's passes. A pass's source file opens with the pattern that it
 * looks for, what it makes of that, and why that is safe. pipeline.c says when each pass runs.
 *
 * A pass edits the module in place, and reports an error in the user's code with ir_refuse. To add
 * one, write its file in the folder for its subject, declare it here, give it a row in pipeline.c,
 * and add a program to tests/repairs/programs that fails without it. */
#pragma once
#include <llvm-c/Types.h>

/* flags: the compiler's options and messages */
void lt_filter_diagnostics(LLVMModuleRef module);
void lt_filter_link_diagnostics(LLVMModuleRef module);
void lt_drop_host_flags(LLVMModuleRef module);
void lt_retain_entries(LLVMModuleRef module);
void lt_hide_symbols(LLVMModuleRef module);
void lt_hide_procedures(LLVMModuleRef module);

/* standalone: code that no link follows */
void lt_change_processor(LLVMModuleRef module);
void lt_link_vendor_libm(LLVMModuleRef module);

/* repairs: repairs that need the host's module of the same file */
void lt_repair_from_host_module(LLVMModuleRef module);

/* repairs/atomics: atomic operations and `critical` */
void lt_repair_complex_atomics(LLVMModuleRef module);
void lt_rename_critical_locks(LLVMModuleRef module);
void lt_lower_private_atomics(LLVMModuleRef module);
void lt_guard_host_atomics(LLVMModuleRef module);

/* repairs/captures: variables that regions capture or share */
void lt_repair_captured_complex(LLVMModuleRef module);
void lt_repair_captured_references(LLVMModuleRef module);
void lt_untag_captured_scalars(LLVMModuleRef module);
void lt_repair_shared_arguments(LLVMModuleRef module);

/* repairs/codegen: faults of NVIDIA's and AMD's back ends */
void lt_hide_absolute_differences(LLVMModuleRef module);
void lt_pin_else_values(LLVMModuleRef module);
void lt_break_circular_constants(LLVMModuleRef module);
void lt_move_float_bytes(LLVMModuleRef module);
void lt_separate_collectives(LLVMModuleRef module);
void lt_sleep_after_hidden_polls(LLVMModuleRef module);
void lt_hide_negative_stack_offsets(LLVMModuleRef module);

/* repairs/cpu_teams: `teams` on libomp */
void lt_make_teams_exact(LLVMModuleRef module);
void lt_repair_team_barriers(LLVMModuleRef module);
void lt_repair_false_if(LLVMModuleRef module);

/* repairs/debug_info: source locations */
void lt_add_call_lines(LLVMModuleRef module);
void lt_strip_locations(LLVMModuleRef module);

/* repairs/dispatch: indirect calls, virtual tables and `select type` */
void lt_mark_indirect_calls(LLVMModuleRef module);
void lt_repair_select_type(LLVMModuleRef module);
void lt_register_virtual_tables(LLVMModuleRef module);
void lt_link_indirect_calls(LLVMModuleRef module);
void lt_weaken_virtual_tables(LLVMModuleRef module);
void lt_complete_virtual_tables(LLVMModuleRef module);

/* repairs/globals: global variables and constants */
void lt_export_static_variables(LLVMModuleRef module);
void lt_repair_constructor_keys(LLVMModuleRef module);
void lt_register_static_variables(LLVMModuleRef module);
void lt_register_host_variables(LLVMModuleRef module);
void lt_call_hosts_fortran_library(LLVMModuleRef module);
void lt_register_fortran_library(LLVMModuleRef module);

/* repairs/loops: schedules and SIMD loops */
void lt_repair_single_thread_stride(LLVMModuleRef module);
void lt_repair_last_iteration(LLVMModuleRef module);
void lt_repair_static_chunks(LLVMModuleRef module);
void lt_repair_teams_loop(LLVMModuleRef module);
void lt_forward_loop_clauses(LLVMModuleRef module);
void lt_make_cancellation_jumps(LLVMModuleRef module);
void lt_ungroup_private_accesses(LLVMModuleRef module);

/* repairs/maps: maps, mappers and updates */
void lt_complete_mappers(LLVMModuleRef module);
void lt_repair_deferred_mappers(LLVMModuleRef module);
void lt_repair_strided_updates(LLVMModuleRef module);
void lt_repair_member_maps(LLVMModuleRef module);

/* repairs/maths: maths functions and wide floating point */
void lt_lower_long_double(LLVMModuleRef module);
void lt_lower_maths_intrinsics(LLVMModuleRef module);
void lt_link_libdevice(LLVMModuleRef module);

/* repairs/refusals: code that cannot be repaired */
void lt_refuse_lost_clauses(LLVMModuleRef module);

/* repairs/tasks: tasks and their dependences */
void lt_repair_dependence_lists(LLVMModuleRef module);
void lt_repair_detached_tasks(LLVMModuleRef module);
void lt_make_teams_single_threaded(LLVMModuleRef module);
void lt_repair_task_bodies(LLVMModuleRef module);
void lt_repair_team_tasks(LLVMModuleRef module);

/* reductions: reductions and scans */
void lt_lower_reductions(LLVMModuleRef module);
void lt_repair_scans(LLVMModuleRef module);

/* teams: parallel regions and their variables */
void lt_mark_convergent(LLVMModuleRef module);
void lt_put_locals_on_stack(LLVMModuleRef module);
void lt_make_regions_direct(LLVMModuleRef module);
void lt_add_task_waits(LLVMModuleRef module);
void lt_inline_team_code(LLVMModuleRef module);
void lt_drop_inferred_attributes(LLVMModuleRef module);
void lt_choose_kernel_modes(LLVMModuleRef module);
void lt_inline_runtime(LLVMModuleRef module);
void lt_remove_task_numbers(LLVMModuleRef module);

/* barriers: reconvergence of lanes */
void lt_reconverge_at_barriers(LLVMModuleRef module);
