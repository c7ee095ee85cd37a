/* Implements gfx.h: it sets up the state of a dispatch, runs it, and frees that state. */
#include <fenv.h>
#include <stdlib.h>

#include "machine.h"

static enum processor processor_of(uint32_t target) {
  switch (target) {
  case 90006:
    return GFX906;
  case 90008:
    return GFX908;
  case 90010:
    return GFX90A;
  case 90402:
    return GFX942;
  default:
    return 0;
  }
}

bool gfx_knows_target(uint32_t target) { return processor_of(target) != 0; }

static void run_until_stopped(struct machine *machine) {
  if (setjmp(machine->stop))
    return;
  if (!machine->processor)
    gfx_stop(machine, GFX_UNMODELLED, "unknown target %u", machine->dispatch->target);
  gfx_read_kernel(machine);
  gfx_run_groups(machine);
}

struct gfx_outcome gfx_run(const struct gfx_dispatch *dispatch) {
  struct machine machine = {.dispatch = dispatch, .processor = processor_of(dispatch->target)};

  /* The thread may have inherited another rounding mode, or flushing, from the program. */
  fenv_t environment;
  fegetenv(&environment);
  fesetenv(FE_DFL_ENV);
  run_until_stopped(&machine);
  fesetenv(&environment);

  gfx_free_groups(&machine);
  gfx_free_code(&machine);
  return machine.outcome;
}
