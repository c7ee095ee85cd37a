/* Keeps the devices usable until the program's last exit handler and destructor have run.
 *
 * A driver registers its own exit handlers when it starts, which is usually after the program has
 * registered its. They would therefore run first. When the process exits, they are moved to the
 * end instead, behind the steps below. Any thread may call, with no lock held. */
#pragma once
#include "backends/backend.h"

/* What remains to be done after the program's handlers and destructors, in this order. If `exit`
 * has interrupted a call of the runtime (base/process/calls.h), these are left out, and so is the
 * drivers' shutdown. */
enum lt_exit_step {
  LT_EXIT_QUEUES,      /* waits for the work that is still queued */
  LT_EXIT_DESTRUCTORS, /* runs the destructors in device code */
  LT_EXIT_OUTPUT,      /* prints what those wrote */
  LT_EXIT_TIMING,      /* reads the diagnostics' last events from the drivers */
  LT_EXIT_STEPS
};

/* Sets a step's function, which gets the exit status. It runs only if a driver has started, and may
 * be called more than once. */
LT_API void lt_exit_set_step(enum lt_exit_step step, void (*function)(int status));

/* Call this once the backend's driver has started, and again after the first of each kind of work
 * in which it may register more handlers. Does nothing if the backend has no `libraries`. */
lt_status lt_exit_postpone_driver(const struct lt_backend *backend);

/* For an exit handler: calls `function` once the drivers have shut down, which may be at once. Only
 * one function can be waiting. */
LT_API void lt_exit_after_drivers(void (*function)(int status), int status);
