/* Lends a staged copy the cores that an MPI job leaves idle.
 *
 * A launcher often binds each rank to one core, although a node with a rank for each GPU has many
 * more. One core copies at a fraction of the link's speed. So for the length of a copy, such a rank
 * may use its share of the cores that the launcher itself has. Any thread may call. */
#pragma once
#include "base/base.h"

/* Works like lt_parallel_run. Returns false, without calling `work`, unless the process is a rank
 * that is bound to one core and whose share is larger. */
bool lt_spare_cores_run(unsigned width, void (*work)(void *argument), void *argument);
