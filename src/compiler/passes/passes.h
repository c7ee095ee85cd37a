/* Lighter's passes. Each has a file of its own, which opens with the pattern that it looks for,
 * what it makes of that, and why that is safe. pipeline.c says when each runs. */
#pragma once
#include <llvm-c/Types.h>

/* The compiler's options and messages */
void lt_filter_diagnostics(LLVMModuleRef module);
void lt_filter_link_diagnostics(LLVMModuleRef module);
void lt_drop_host_flags(LLVMModuleRef module);
void lt_retain_entries(LLVMModuleRef module);
void lt_hide_symbols(LLVMModuleRef module);
void lt_hide_procedures(LLVMModuleRef module);

/* Code that no link follows: see standalone/options.h */
void lt_change_processor(LLVMModuleRef module);
void lt_link_vendor_libm(LLVMModuleRef module);

/* Repairs of what the front ends wrote */
void lt_give_calls_lines(LLVMModuleRef module);
void lt_repair_lone_thread_stride(LLVMModuleRef module);
void lt_repair_last_iteration(LLVMModuleRef module);
void lt_repair_captured_complex(LLVMModuleRef module);
void lt_repair_captured_references(LLVMModuleRef module);
void lt_repair_dependence_lists(LLVMModuleRef module);
void lt_complete_mappers(LLVMModuleRef module);
void lt_repair_deferred_mappers(LLVMModuleRef module);
void lt_give_exact_teams(LLVMModuleRef module);
void lt_repair_detached_tasks(LLVMModuleRef module);
void lt_narrow_teams(LLVMModuleRef module);
void lt_repair_team_tasks(LLVMModuleRef module);
void lt_repair_teams_loop(LLVMModuleRef module);
void lt_hide_absolute_differences(LLVMModuleRef module);
void lt_pin_else_values(LLVMModuleRef module);
void lt_repair_team_barriers(LLVMModuleRef module);
void lt_repair_false_if(LLVMModuleRef module);
void lt_repair_complex_atomics(LLVMModuleRef module);
void lt_rename_critical_locks(LLVMModuleRef module);
void lt_pass_loop_clauses(LLVMModuleRef module);
void lt_untag_captured_scalars(LLVMModuleRef module);
void lt_share_arguments(LLVMModuleRef module);
void lt_ungroup_private_accesses(LLVMModuleRef module);
void lt_mark_indirect_calls(LLVMModuleRef module);
void lt_repair_type_tests(LLVMModuleRef module);
void lt_register_virtual_tables(LLVMModuleRef module);
void lt_link_indirect_calls(LLVMModuleRef module);
void lt_lower_long_double(LLVMModuleRef module);
void lt_open_circular_constants(LLVMModuleRef module);
void lt_lower_private_atomics(LLVMModuleRef module);
void lt_guard_host_atomics(LLVMModuleRef module);
void lt_weaken_virtual_tables(LLVMModuleRef module);
void lt_complete_virtual_tables(LLVMModuleRef module);
void lt_export_static_variables(LLVMModuleRef module);
void lt_register_static_variables(LLVMModuleRef module);
void lt_follow_host_module(LLVMModuleRef module);
void lt_register_host_variables(LLVMModuleRef module);
void lt_refuse_lost_clauses(LLVMModuleRef module);
void lt_repair_strided_updates(LLVMModuleRef module);
void lt_repair_member_maps(LLVMModuleRef module);
void lt_forget_locations(LLVMModuleRef module);
void lt_lower_maths(LLVMModuleRef module);
void lt_link_libdevice(LLVMModuleRef module);

/* Reductions */
void lt_lower_reductions(LLVMModuleRef module);
void lt_repair_scans(LLVMModuleRef module);
void lt_hide_negative_stack_offsets(LLVMModuleRef module);

/* Parallel regions and their variables */
void lt_mark_convergent(LLVMModuleRef module);
void lt_put_locals_on_stack(LLVMModuleRef module);
void lt_make_regions_direct(LLVMModuleRef module);
void lt_inline_team_code(LLVMModuleRef module);
void lt_forget_inferred_attributes(LLVMModuleRef module);
void lt_choose_kernel_modes(LLVMModuleRef module);
void lt_reconverge_at_barriers(LLVMModuleRef module);
void lt_inline_runtime(LLVMModuleRef module);
