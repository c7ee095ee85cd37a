/* Lists the passes of each stage in the order in which they run, with the targets that each is
 * for. */
#include "compiler/passes/pipeline.h"

#include <string.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/standalone/options.h"

// clang-format off
static const struct lt_pass compile[] = {
    /* The compiler's options and messages */
    {"lighter-diagnostics", lt_filter_diagnostics, IR_DEVICE, 0},
    {"lighter-host-flags", lt_drop_host_flags, IR_GPU, 0},
    {"lighter-hide-symbols", lt_hide_symbols, IR_HOST, 0},
    {"lighter-hide-procedures", lt_hide_procedures, IR_GPU, 0},

    /* Repairs of what the front ends wrote */
    {"lighter-loop-clauses", lt_forward_loop_clauses, IR_DEVICE, 0},
    {"lighter-cancellation-jumps", lt_make_cancellation_jumps, IR_CPU_DEVICE, 0},
    {"lighter-lone-thread-stride", lt_repair_single_thread_stride, IR_HOST | IR_CPU_DEVICE, 0},
    {"lighter-exact-teams", lt_make_teams_exact, IR_CPU_DEVICE, 0},
    {"lighter-detached-tasks", lt_repair_detached_tasks, IR_HOST | IR_DEVICE, 0},
    {"lighter-narrow-teams", lt_make_teams_single_threaded, IR_HOST | IR_CPU_DEVICE, 0},
    {"lighter-team-barriers", lt_repair_team_barriers, IR_HOST, 0},
    {"lighter-static-chunks", lt_repair_static_chunks, IR_GPU, 0},
    {"lighter-teams-loop", lt_repair_teams_loop, IR_GPU, 0},
    {"lighter-last-iteration", lt_repair_last_iteration, IR_HOST | IR_CPU_DEVICE, 0},
    {"lighter-false-if", lt_repair_false_if, IR_HOST | IR_CPU_DEVICE, 0},
    {"lighter-dependence-lists", lt_repair_dependence_lists, IR_HOST | IR_DEVICE, 0},
    {"lighter-complete-mappers", lt_complete_mappers, IR_HOST, 0},
    {"lighter-deferred-mappers", lt_repair_deferred_mappers, IR_HOST, 0},
    {"lighter-complex-atomics", lt_repair_complex_atomics, IR_HOST | IR_DEVICE, 0},
    {"lighter-critical-names", lt_rename_critical_locks, IR_GPU, 0},
    {"lighter-call-lines", lt_add_call_lines, IR_DEVICE, 0},
    {"lighter-captured-scalars", lt_untag_captured_scalars, IR_HOST | IR_DEVICE, 0},
    {"lighter-shared-arguments", lt_repair_shared_arguments, IR_HOST | IR_DEVICE, 0},
    {"lighter-captured-references", lt_repair_captured_references, IR_GPU, 0},
    {"lighter-captured-complex", lt_repair_captured_complex, IR_NVIDIA, 0},
    {"lighter-simd-privates", lt_ungroup_private_accesses, IR_HOST | IR_DEVICE, 0},
    {"lighter-weaken-tables", lt_weaken_virtual_tables, IR_HOST | IR_DEVICE, 0},
    {"lighter-lost-clauses", lt_refuse_lost_clauses, IR_HOST, 0},
    {"lighter-strided-updates", lt_repair_strided_updates, IR_HOST, 0},
    {"lighter-member-maps", lt_repair_member_maps, IR_HOST, 0},
    /* This follows the passes that read a target construct's task. */
    {"lighter-team-tasks", lt_repair_team_tasks, IR_HOST | IR_CPU_DEVICE, 0},
    {"lighter-follow-host", lt_repair_from_host_module, IR_DEVICE, 0},
    {"lighter-forget-locations", lt_strip_locations, IR_HOST | IR_DEVICE, 0},
    {"lighter-export-statics", lt_export_static_variables, IR_DEVICE, 0},
    {"lighter-constructor-keys", lt_repair_constructor_keys, IR_AMD, 0},
    {"lighter-mark-indirect-calls", lt_mark_indirect_calls, IR_DEVICE, 0},
    {"lighter-type-tests", lt_repair_select_type, IR_DEVICE, 0},
    {"lighter-fortran-library", lt_call_hosts_fortran_library, IR_CPU_DEVICE, 0},
    {"lighter-register-fortran-library", lt_register_fortran_library, IR_HOST, 0},
    {"lighter-register-statics", lt_register_static_variables, IR_HOST, 0},
    {"lighter-host-variables", lt_register_host_variables, IR_HOST, 0},
    {"lighter-virtual-tables", lt_register_virtual_tables, IR_HOST, 0},
    {"lighter-retain-entries", lt_retain_entries, IR_HOST, 0},

    /* Reductions */
    {"lighter-reductions", lt_lower_reductions, IR_GPU, 0},
    {"lighter-scans", lt_repair_scans, IR_HOST | IR_DEVICE, 0},

    /* Parallel regions and their variables */
    {"lighter-convergent", lt_mark_convergent, IR_GPU, 0},
    {"lighter-stack-locals", lt_put_locals_on_stack, IR_GPU, 0},
    {"lighter-direct-regions", lt_make_regions_direct, IR_GPU, 0},
    {0},
};

static const struct lt_pass link[] = {
    {"lighter-link-diagnostics", lt_filter_link_diagnostics, IR_DEVICE, 0},

    /* Repairs that need the whole program */
    {"lighter-maths", lt_lower_maths_intrinsics, IR_GPU, 0},
    {"lighter-libdevice", lt_link_libdevice, IR_NVIDIA, 0},
    {"lighter-complete-tables", lt_complete_virtual_tables, IR_DEVICE, 0},
    {"lighter-link-indirect-calls", lt_link_indirect_calls, IR_DEVICE, 0},
    {"lighter-task-bodies", lt_repair_task_bodies, IR_NVIDIA, 0},

    /* Parallel regions and their variables */
    {"lighter-inferred-attributes", lt_drop_inferred_attributes, IR_AMD, 0},
    {"lighter-stack-locals", lt_put_locals_on_stack, IR_GPU, 0}, /* for other compilers' objects */
    {"lighter-direct-regions", lt_make_regions_direct, IR_GPU, 0},
    {"lighter-task-waits", lt_add_task_waits, IR_GPU, 0},
    {"lighter-inline-team-code", lt_inline_team_code, IR_GPU, 0},
    {"globaldce", NULL, 0, 0},
    {"lighter-task-numbers", lt_remove_task_numbers, IR_GPU, 0},
    {"lighter-kernel-modes", lt_choose_kernel_modes, IR_GPU, 0},
    {"lighter-reconverge", lt_reconverge_at_barriers, IR_AMD, 0},
    {"lighter-inline-runtime", lt_inline_runtime, IR_GPU, 0},
    {"lighter-task-numbers", lt_remove_task_numbers, IR_GPU, 0},
    /* This may inline, so it follows the passes that look for calls of the runtime. */
    {"lighter-long-double", lt_lower_long_double, IR_GPU, 0},
    /* The link's own pipeline expects code that has been simplified since it was last inlined. */
    {"globaldce,function(sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg)", NULL, 0, 1},
    {0},
};

/* Stand-alone code gets these in place of both of the above, so OpenMP's passes see a program once. */
static const struct lt_pass standalone[] = {
    {"lighter-diagnostics", lt_filter_diagnostics, IR_DEVICE, 0},
    {"lighter-host-flags", lt_drop_host_flags, IR_GPU, 0},
    {"lighter-maths", lt_lower_maths_intrinsics, IR_GPU, 0},
    {"lighter-vendor-libm", lt_link_vendor_libm, IR_GPU, 0},
    {"lighter-change-processor", lt_change_processor, IR_AMD, 0},
    {"lighter-long-double", lt_lower_long_double, IR_GPU, 0},
    {0},
};

static const struct lt_pass emit[] = {
    {"lighter-stack-offsets", lt_hide_negative_stack_offsets, IR_AMD, 0},
    {"lighter-private-atomics", lt_lower_private_atomics, IR_NVIDIA, 0},
    {"lighter-circular-constants", lt_break_circular_constants, IR_NVIDIA, 0},
    {"lighter-float-bytes", lt_move_float_bytes, IR_NVIDIA, 0},
    {"lighter-repeated-collectives", lt_separate_collectives, IR_NVIDIA, 0},
    {"lighter-hidden-polls", lt_sleep_after_hidden_polls, IR_NVIDIA, 0},
    {"lighter-host-atomics", lt_guard_host_atomics, IR_AMD, 0},
    {"lighter-absolute-differences", lt_hide_absolute_differences, IR_AMD, 0},
    {"lighter-else-values", lt_pin_else_values, IR_AMD, 0},
    {0},
};
// clang-format on

const struct lt_pass *lt_pipeline(enum lt_stage stage) {
  if (stage == LT_STAGE_COMPILE && lt_standalone_folder())
    return standalone;
  return stage == LT_STAGE_COMPILE ? compile : stage == LT_STAGE_LINK ? link : emit;
}

const struct lt_pass *lt_pass_named(const char *name) {
  for (enum lt_stage stage = LT_STAGE_COMPILE; stage <= LT_STAGE_EMIT; stage++)
    for (const struct lt_pass *pass = lt_pipeline(stage); pass->name; pass++)
      if (pass->run && !strcmp(pass->name, name))
        return pass;
  return NULL;
}

bool lt_pass_applies(const struct lt_pass *pass, LLVMModuleRef module) {
  return pass->targets & ir_target_of(module);
}

bool lt_is_device_code(LLVMModuleRef module) { return ir_target_of(module) != IR_HOST; }

/* LLVM's OpenMP optimiser has several faults, and the passes in teams/ do its work.
 * CallSiteSplitting copies what precedes the call into both arms of a branch, even if that is a
 * barrier. */
bool lt_miscompiles_device_code(const char *pass) {
  return !strcmp(pass, "OpenMPOptPass") || !strcmp(pass, "OpenMPOptCGSCCPass") ||
         !strcmp(pass, "CallSiteSplittingPass");
}

bool lt_pass_run(const struct lt_pass *pass, LLVMModuleRef module) {
  unsigned refusals = ir_refusal_count();
  pass->run(module);
  return ir_refusal_count() == refusals;
}
