/* Decides which targets a command builds for. docs/compiling.md gives the rules. */
#pragma once
#include "cli/compile/request.h"
#include "cli/compile/targets.h"

/* Returns at least one target. If no option or setting names any, the targets are `linked`, which
 * are those of the link's objects, or this machine's devices if `linked` is empty. Listing the
 * devices starts their drivers, but opens none of them. */
struct targets targets_choose(const struct request *request, const struct targets *linked);
