/* What the passes in this folder know of the device runtime, and the marks that they leave for each
 * other. src/device/passes.h declares the functions that they add calls to.
 *
 * A kernel's "team code" is what it runs outside parallel regions. OpenMP has one thread of each
 * team run that. */
#pragma once
#include "compiler/passes/common/ir.h"

/* On a function that runs one parallel region. Each of the region's threads calls it. */
#define REGION_ATTRIBUTE "lighter-region"
/* On a function that calls __kmpc_target_init and went through the compile stage. */
#define COMPILED_ATTRIBUTE "lighter-compiled"
/* On a function that all of a team's threads call to reduce across teams. */
#define TEAMS_REDUCTION_ATTRIBUTE "lighter-teams-reduction"
/* On a function with a loop that may wait for another thread. */
#define POLLS_ATTRIBUTE "lighter-polls"
/* On the alloca of a variable whose address the program may give to another thread. */
#define SHAREABLE_METADATA "lighter.shareable"

/* An entry point uses its pointer arguments on the calling thread alone, and keeps none. It may
 * call the functions that it is given. */
bool runtime_is_entry_point(LLVMValueRef function);

/* These take null too. */

/* In team code it gives each thread the same answer, and writes only through its arguments. */
bool runtime_is_uniform(LLVMValueRef function);
/* In a parallel region it gives each thread the same answer. */
bool runtime_is_uniform_in_region(LLVMValueRef function);
/* All of a region's threads call it, and may wait in it for each other. */
bool runtime_is_collective(LLVMValueRef function);
/* It changes what the calling thread's later parallel regions and queries see. */
bool runtime_changes_state(LLVMValueRef function);
bool runtime_is_teams_reduction(LLVMValueRef function);
/* One of flang's loops, which calls argument 1 with an index and argument 2. */
bool runtime_is_loop(LLVMValueRef function);
bool is_region(LLVMValueRef function);

unsigned shareable_kind(LLVMValueRef value);
