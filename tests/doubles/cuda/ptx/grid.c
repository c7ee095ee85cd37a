/* Runs a launch: its blocks one by one, and each block's warps in turn. */
#include "machine.h"

#include <fenv.h>
#include <stdlib.h>
#include <string.h>

static void fill_row(ptx_row row, uint64_t value) {
  for (unsigned lane = 0; lane < LANES; lane++)
    row[lane] = value;
}

static void number_threads(ptx_warp *warp, uint32_t index, const uint32_t block[3]) {
  for (uint32_t lane = 0; lane < LANES; lane++) {
    uint32_t thread = index * LANES + lane, self = 1u << lane;
    warp->special[WARP_TID][lane] = thread % block[0];
    warp->special[WARP_TID + 1][lane] = thread / block[0] % block[1];
    warp->special[WARP_TID + 2][lane] = thread / block[0] / block[1];
    warp->special[WARP_LANEID][lane] = lane;
    warp->special[WARP_WARPID][lane] = index;
    warp->special[WARP_LANEMASK_EQ][lane] = self;
    warp->special[WARP_LANEMASK_LT][lane] = self - 1;
    warp->special[WARP_LANEMASK_LE][lane] = self | (self - 1);
    warp->special[WARP_LANEMASK_GT][lane] = ~(self | (self - 1));
    warp->special[WARP_LANEMASK_GE][lane] = ~(self - 1);
  }
}

static uint32_t block_threads(const ptx_launch *launch) {
  return launch->block[0] * launch->block[1] * launch->block[2];
}

static void set_up(ptx_machine *machine) {
  const ptx_launch *launch = machine->launch;
  machine->banks[BANK_CONSTANT] = launch->program->constants;
  machine->banks[BANK_BLOCK] = machine->special;
  machine->shared_size =
      launch->program->dynamic_shared_start - SHARED_START + launch->dynamic_shared;
  machine->shared = must_allocate(machine->shared_size);
  machine->warp_count = (block_threads(launch) + LANES - 1) / LANES;
  machine->warps = must_allocate(machine->warp_count * sizeof(ptx_warp));
  for (uint32_t i = 0; i < machine->warp_count; i++)
    number_threads(&machine->warps[i], i, launch->block);
  for (int axis = 0; axis < 3; axis++) {
    fill_row(machine->special[BLOCK_NTID + axis], launch->block[axis]);
    fill_row(machine->special[BLOCK_NCTAID + axis], launch->grid[axis]);
  }
  fill_row(machine->special[BLOCK_DYNAMIC_SHARED], launch->dynamic_shared);
  fill_row(machine->special[BLOCK_NSMID], launch->multiprocessors);
  fill_row(machine->special[BLOCK_GRIDID], launch->number);
}

static void tear_down(ptx_machine *machine) {
  for (uint32_t i = 0; i < machine->warp_count; i++) {
    for (unsigned lane = 0; lane < LANES; lane++)
      free(machine->warps[i].stacks[lane].bytes);
    free(machine->warps[i].rows);
  }
  free(machine->warps);
  free(machine->shared);
  free(machine->ordering.writes);
  free(machine->ordering.published);
}

static void start_block(ptx_machine *machine, uint64_t index) {
  const ptx_launch *launch = machine->launch;
  fill_row(machine->special[BLOCK_SMID], index % launch->multiprocessors);
  for (int axis = 0; axis < 3; index /= launch->grid[axis++])
    fill_row(machine->special[BLOCK_CTAID + axis], index % launch->grid[axis]);
  if (launch->stress)
    ptx_order_block(&machine->ordering);
  memset(machine->shared, POISON, machine->shared_size);
  for (uint32_t i = 0; i < machine->warp_count; i++) {
    uint32_t threads = block_threads(launch) - i * LANES;
    ptx_enter_kernel(machine, &machine->warps[i],
                     threads >= LANES ? UINT32_MAX : (1u << threads) - 1);
  }
}

static void run_block(ptx_machine *machine) {
  while (!machine->outcome.fault) {
    const ptx_warp *unfinished = NULL;
    bool moved = false;
    for (uint32_t i = 0, first = ptx_random(machine, machine->warp_count); i < machine->warp_count;
         i++) {
      ptx_warp *warp = &machine->warps[(first + i) % machine->warp_count];
      moved |= ptx_run_warp(machine, warp);
      if (warp->live)
        unfinished = warp;
    }
    if (!unfinished || machine->outcome.fault)
      return;
    if (!ptx_release_barriers(machine) && !moved)
      die("kernel %s is deadlocked, with a thread waiting at %s", machine->launch->kernel->name,
          unfinished->groups[0].next->opcode);
  }
}

ptx_outcome ptx_run(const ptx_launch *launch) {
  /* The thread is the application's, and may round differently or trap on exceptions. */
  fenv_t environment;
  fegetenv(&environment);
  fesetenv(FE_DFL_ENV);
  ptx_machine machine = {.launch = launch, .random = launch->stress};
  set_up(&machine);
  uint64_t blocks = (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2];
  /* A step that is a prime larger than the number of blocks visits each block once. */
  uint64_t step = launch->stress ? 2654435761u : 1,
           index = ptx_random(&machine, UINT32_MAX) % blocks;
  for (uint64_t left = blocks; left && !machine.outcome.fault;
       left--, index = (index + step) % blocks) {
    start_block(&machine, index);
    run_block(&machine);
  }
  tear_down(&machine);
  fesetenv(&environment);
  return machine.outcome;
}
