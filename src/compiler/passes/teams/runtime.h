/* What the passes know about the device runtime's functions, and the attributes and metadata that
 * they leave for each other. The device runtime's header for the passes declares the functions that
 * they add calls to.
 *
 * A kernel's "team code" is the code that it runs outside parallel regions. OpenMP has one thread
 * of each team run it. A "region" here is the function that direct_regions.c makes for a parallel
 * region. */
#pragma once
#include "compiler/passes/common/ir.h"

/* On a function that runs one parallel region. Each of the region's threads calls it. */
#define REGION_ATTRIBUTE "lighter-region"
/* On a function that calls __kmpc_target_init and went through the compile stage. */
#define COMPILED_ATTRIBUTE "lighter-compiled"
/* On a function that all of a team's threads call to reduce across teams. */
#define TEAMS_REDUCTION_ATTRIBUTE "lighter-teams-reduction"
/* On the alloca of a variable whose address the program may give to another thread. */
#define SHAREABLE_METADATA "lighter.shareable"

/* Whether the function is one of the runtime's. Such a function uses its pointer arguments only on
 * the calling thread, and keeps none. It may call the functions that it is passed. */
bool runtime_is_entry_point(LLVMValueRef function);

/* All the predicates on functions return false for null. */

/* Whether, in team code, the function returns the same to every thread and writes only through its
 * arguments. */
bool runtime_is_uniform(LLVMValueRef function);
/* Whether, in a parallel region, the function returns the same to every thread. */
bool runtime_is_uniform_in_region(LLVMValueRef function);
/* Whether all of a region's threads call the function, and may wait in it for each other. */
bool runtime_is_collective(LLVMValueRef function);
/* Whether the function changes what the calling thread's later parallel regions and queries see. */
bool runtime_changes_state(LLVMValueRef function);
bool runtime_is_teams_reduction(LLVMValueRef function);
/* Whether the function runs one of flang's loops. It calls its argument 1 with an index and its
 * argument 2. */
bool runtime_is_loop(LLVMValueRef function);
bool is_region(LLVMValueRef function);

/* Returns the kind of SHAREABLE_METADATA in the value's context. */
unsigned shareable_metadata_kind(LLVMValueRef value);
