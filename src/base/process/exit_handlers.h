/* Changes the order of the handlers that `exit` has yet to run: those from atexit, and the
 * destructors of C++ static objects. Only an exit handler may call. */
#pragma once
#include "base/range_map.h"

/* Registers a handler that runs after all that exist now. Returns false, and never calls it, if the
 * C library's list of handlers cannot be changed. */
bool lt_exit_handlers_append(void (*handler)(void));

/* Makes the handlers that the object at `memory` has registered run after all others that exist
 * now. Each of the two groups keeps its own order. This and the next do nothing until
 * lt_exit_handlers_append has succeeded. */
void lt_exit_handlers_postpone(struct lt_range memory);

/* Keeps that object's handlers from running. */
void lt_exit_handlers_cancel(struct lt_range memory);
