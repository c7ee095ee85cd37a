/* Classifies the device runtime's functions by their names. A new runtime function that is uniform,
 * is collective or changes a thread's state must be listed here. */
#include "compiler/passes/teams/runtime.h"

#include <string.h>

#define STARTS_WITH_ANY(function, ...) \
  starts_with_any(function, (const char *const[]){__VA_ARGS__, NULL})

static bool starts_with_any(LLVMValueRef function, const char *const *prefixes) {
  for (; function && *prefixes; prefixes++)
    if (ir_name_starts(function, *prefixes))
      return true;
  return false;
}

/* The prefix omp_ is not enough, since a program may use it for functions of its own. */
bool runtime_is_entry_point(LLVMValueRef function) {
  return STARTS_WITH_ANY(function, "__kmpc_", "__lighter_", "_FortranA") ||
         runtime_is_uniform(function) || runtime_changes_state(function) ||
         runtime_is_teams_reduction(function);
}

bool runtime_is_uniform(LLVMValueRef function) {
  static const char *const queries[] = {
      "omp_get_team_num",    "omp_get_num_teams",    "omp_get_thread_num",
      "omp_get_num_threads", "omp_get_thread_limit", "omp_get_level",
      "omp_in_parallel",     "omp_get_max_threads",  "omp_is_initial_device"};
  for (size_t i = 0; function && i < sizeof queries / sizeof *queries; i++)
    if (!strcmp(ir_name(function), queries[i]))
      return true;
  /* A thread's global number differs, but is only ever passed back to the runtime. */
  return STARTS_WITH_ANY(function, "__kmpc_distribute_static_init_", "__kmpc_for_static_init_",
                         "__kmpc_distribute_static_fini", "__kmpc_for_static_fini", "__kmpc_push_",
                         "__kmpc_global_thread_num", "__kmpc_get_hardware_num_",
                         "__kmpc_get_warp_size", "__kmpc_barrier",
                         "__kmpc_reduction_get_fixed_buffer");
}

bool runtime_is_uniform_in_region(LLVMValueRef function) {
  return STARTS_WITH_ANY(function, "__kmpc_cancel", "__lighter_end_thread_turn") ||
         (runtime_is_uniform(function) &&
          !STARTS_WITH_ANY(function, "omp_get_thread_num", "__kmpc_global_thread_num"));
}

/* The linker makes the names of reduction wrappers unique by adding a dot and a number. */
bool runtime_is_collective(LLVMValueRef function) {
  return STARTS_WITH_ANY(function, "__kmpc_barrier", "__kmpc_cancel_barrier", "__kmpc_copyprivate",
                         "__kmpc_dispatch_init_", "__kmpc_dispatch_next_", "__kmpc_dispatch_deinit",
                         "__kmpc_for_static_loop_", "__kmpc_distribute_for_static_loop_",
                         "__lighter_reduce_", "__lighter_reduction.",
                         "__lighter_end_thread_turn") ||
         (function && (!strcmp(ir_name(function), "__lighter_reduction") ||
                       !strcmp(ir_name(function), "lt_barrier")));
}

bool runtime_changes_state(LLVMValueRef function) {
  return STARTS_WITH_ANY(function, "omp_set_num_threads", "omp_set_schedule",
                         "omp_set_max_active_levels", "omp_set_default_allocator",
                         "__kmpc_omp_task_begin_if0", "__kmpc_doacross_init");
}

bool runtime_is_teams_reduction(LLVMValueRef function) {
  return STARTS_WITH_ANY(function, "__kmpc_nvptx_teams_reduce_") ||
         (function && ir_has_attribute(function, TEAMS_REDUCTION_ATTRIBUTE));
}

bool runtime_is_loop(LLVMValueRef function) {
  return STARTS_WITH_ANY(function, "__kmpc_for_static_loop_", "__kmpc_distribute_static_loop_",
                         "__kmpc_distribute_for_static_loop_");
}

bool is_region(LLVMValueRef function) {
  return function && ir_has_attribute(function, REGION_ATTRIBUTE);
}

unsigned shareable_metadata_kind(LLVMValueRef value) {
  return LLVMGetMDKindIDInContext(LLVMGetTypeContext(LLVMTypeOf(value)), SHAREABLE_METADATA,
                                  strlen(SHAREABLE_METADATA));
}
