/* Rearranges the end of the process, so that it runs in this order:
 *
 *   1. the program's exit handlers, and then the destructors that the dynamic loader runs
 *   2. the steps of exit.h
 *   3. the drivers' exit handlers
 *   4. the drivers' destructors
 *
 * Only the drivers' handlers change places, so the program's keep their order. Nothing is copied
 * from a device in case a handler wants it. */
#include "core/device/exit.h"

#include <stdlib.h>

#include "base/process/calls.h"
#include "base/process/exit_handlers.h"
#include "base/process/object.h"
#include "core/vendors.h"

static void (*_Atomic steps[LT_EXIT_STEPS])(int);
static void (*after_drivers)(int);
static int exit_status;

/* Has a bit for the index of each vendor whose driver has started, and not yet shut down. */
static atomic_uint running_drivers;

/* Set from when the handlers have been rearranged until the steps begin. */
static bool are_steps_pending;

/* The loader would run these in step 1, possibly before those of a library that offloads. Only the
 * visitor of lt_object_visit_named adds to them, and the loader runs one of those at a time. */
static struct lt_destructors destructors[8];
static atomic_size_t destructor_lists;

static atomic_bool loader_has_run_destructors;
__attribute__((destructor)) static void note_destructors(void) {
  loader_has_run_destructors = true;
}

void lt_exit_set_step(enum lt_exit_step step, void (*function)(int)) {
  if (atomic_load_explicit(&steps[step], memory_order_relaxed) != function)
    steps[step] = function;
}

static const struct lt_backend *running_backend(size_t index) {
  return running_drivers >> index & 1 ? lt_vendor_at(index)->backend : NULL;
}

static void visit_drivers(void (*visit)(const struct lt_object *, void *)) {
  for (size_t i = 0; lt_vendor_at(i); i++) {
    const struct lt_backend *backend = running_backend(i);
    for (size_t at = 0; backend && backend->libraries[at]; at++)
      lt_object_visit_named(backend->libraries[at], visit, NULL);
  }
}

static void postpone_handlers(const struct lt_object *driver, void *unused) {
  (void)unused;
  lt_exit_handlers_postpone(driver->memory);
}

static void cancel_handlers(const struct lt_object *driver, void *unused) {
  (void)unused;
  lt_exit_handlers_cancel(driver->memory);
}

static void take_destructors(const struct lt_object *driver, void *unused) {
  (void)unused;
  struct lt_destructors taken = destructor_lists < LT_COUNT(destructors)
                                    ? lt_object_take_destructors(driver)
                                    : (struct lt_destructors){0};
  if (taken.count || taken.fini)
    destructors[destructor_lists++] = taken;
}

static void run_steps(void) {
  are_steps_pending = false;
  if (lt_exit_interrupted_call()) {
    visit_drivers(cancel_handlers);
    return;
  }
  sigset_t unused; /* a signal handler could call `exit` again, in the middle of a driver's call */
  lt_signals_block_handled(&unused);
  for (int i = 0; i < LT_EXIT_STEPS; i++) {
    void (*step)(int) = steps[i];
    if (step)
      step(exit_status);
  }
  for (size_t i = 0; lt_vendor_at(i); i++)
    if (running_backend(i) && running_backend(i)->stop)
      running_backend(i)->stop();
}

static void run_after_drivers(void) {
  void (*function)(int) = after_drivers;
  after_drivers = NULL;
  running_drivers = 0;
  if (function)
    function(exit_status);
}

/* Each rearrangement appends this behind the handlers that it has moved, and only the last acts. */
static unsigned destructor_runs_pending;

static void run_destructors(void) {
  if (--destructor_runs_pending)
    return;
  while (destructor_lists && !lt_exit_interrupted_call()) {
    struct lt_destructors list = destructors[--destructor_lists];
    while (list.count)
      list.functions[--list.count]();
    if (list.fini)
      list.fini();
  }
  run_after_drivers();
}

/* Counts the registrations of `rearrange`. Its first run serves all that came before it. */
static atomic_uint registrations;

/* Runs before the drivers' handlers, since it was registered after them. */
static void rearrange(int status, void *unused) {
  (void)unused;
  exit_status = status;
  lt_exit_interrupted_call(); /* noted now, for the calls that the program's handlers make */
  if (!atomic_exchange(&registrations, 0))
    return;
  if (!are_steps_pending && !lt_exit_handlers_append(run_steps)) {
    run_steps(); /* the drivers are about to shut down, and later work gets an error */
    run_after_drivers();
    return;
  }
  are_steps_pending = true;
  visit_drivers(postpone_handlers);
  destructor_runs_pending += lt_exit_handlers_append(run_destructors);
}

lt_status lt_exit_postpone_driver(const struct lt_backend *backend) {
  if (!backend->libraries)
    return NULL;
  /* Unlike atexit, this does not tie the handler to Lighter's own destructors. */
  if (on_exit(rearrange, NULL) != 0)
    return &lt_no_host_memory;
  registrations++;
  for (size_t i = 0; lt_vendor_at(i); i++)
    if (lt_vendor_at(i)->backend == backend)
      running_drivers |= 1u << i;
  if (!loader_has_run_destructors)
    lt_object_visit_named(backend->libraries[0], take_destructors, NULL);
  return NULL;
}

void lt_exit_after_drivers(void (*function)(int), int status) {
  if (running_drivers)
    after_drivers = function;
  else
    function(status);
}
