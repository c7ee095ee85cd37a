/* Declares the interpreter's state while it runs one launch.
 *
 * A warp's lanes move in groups. A group splits where its lanes disagree, and groups merge when
 * they stand at the same instruction of the same call depth. Each lane uses only its own column of
 * the warp's rows, so groups in different functions do not disturb each other. */
#pragma once
#include "code.h"
#include "support/random.h"

enum { BARRIERS = 16, MAX_STACK_BYTES = 512 << 10 };

typedef enum { GROUP_READY, GROUP_AT_COLLECTIVE, GROUP_AT_BARRIER } ptx_group_state;

typedef struct {
  const ptx_instruction *next; /* The next instruction, or the one at which it waits. */
  uint32_t frame;              /* The first register row of its frame. */
  uint32_t lanes;
  ptx_group_state state;
  uint32_t awaits; /* Lanes, a barrier's number, or 1 when about to make a slow call. */
} ptx_group;

typedef struct {
  unsigned char *bytes;
  uint32_t top, capacity;
} ptx_stack;

typedef struct {
  ptx_group groups[LANES]; /* All groups but the running one. */
  unsigned group_count;
  uint32_t live;
  uint32_t yielded; /* Lanes whose turn has ended. */
  uint32_t keeping; /* Lanes that must be the next to run, since their loop never yields. */
  unsigned backward_branches;
  bool has_polled; /* It has read something atomic or volatile in this turn. */
  ptx_row special[WARP_ROWS];
  ptx_row operands; /* Each lane's operand to a collective or a barrier. */
  ptx_row *rows;
  uint32_t row_capacity;
  ptx_stack stacks[LANES];
} ptx_warp;

/* The state with which ordering.c checks a launch's fences under stress. */
typedef struct {
  struct ptx_write *writes; /* A hash table. */
  size_t write_count, write_capacity;
  uint64_t *published; /* For each block so far, the time up to which others may read its writes. */
  size_t blocks;
  uint64_t now, fenced;
  bool has_observed, has_acquired;
} ptx_ordering;

typedef struct {
  const ptx_launch *launch;
  ptx_outcome outcome;
  ptx_span spans[8]; /* A cache of the spans of global memory found so far. */
  unsigned spans_found;
  uint64_t random;
  ptx_ordering ordering;

  /* The block that is running. */
  ptx_row special[BLOCK_ROWS];
  unsigned char *shared;
  uint32_t shared_size;
  ptx_warp *warps;
  unsigned warp_count;
  uint32_t barriers_in_use, barrier_threads[BARRIERS];

  /* The group that is running. */
  ptx_warp *warp;
  ptx_row *banks[BANKS];
} ptx_machine;

#define EACH_BIT(bit, mask)                                               \
  for (uint32_t bit##_rest = (mask), bit;                                 \
       bit##_rest && ((bit) = (uint32_t)__builtin_ctz(bit##_rest), true); \
       bit##_rest &= bit##_rest - 1)

static inline uint64_t *ptx_row_of(const ptx_machine *machine, ptx_operand operand) {
  return machine->banks[operand.bank][operand.row];
}

/* Makes operands refer to this warp and frame. */
static inline void ptx_select(ptx_machine *machine, ptx_warp *warp, uint32_t frame) {
  machine->warp = warp;
  machine->banks[BANK_WARP] = warp->special;
  machine->banks[BANK_FRAME] = warp->rows + frame;
}

static inline void ptx_raise(ptx_machine *machine, ptx_fault fault, uint64_t address) {
  if (!machine->outcome.fault)
    machine->outcome = (ptx_outcome){fault, address, NULL};
}

/* Returns a number below `bound`, which is always 0 without stress. */
static inline uint32_t ptx_random(ptx_machine *machine, uint32_t bound) {
  return machine->launch->stress ? test_random(&machine->random, bound) : 0;
}

/* ordering.c, under stress. An address is generic. */
void ptx_order_block(ptx_ordering *ordering);
void ptx_order_fence(ptx_ordering *ordering, const ptx_instruction *instruction);
/* Returns false if the access is a load that must return poison. */
bool ptx_order_access(ptx_machine *machine, const ptx_instruction *instruction, uint64_t address);

/* warp.c */
void ptx_queue_group(ptx_warp *warp, ptx_group group);
/* Gives each lane a turn. Returns false if none could move. */
bool ptx_run_warp(ptx_machine *machine, ptx_warp *warp);

/* access.c. Returns the host address for a generic address, or null after raising a fault. */
unsigned char *ptx_locate(ptx_machine *machine, uint32_t lane, uint64_t address, uint32_t size);
void ptx_load(ptx_machine *machine, const ptx_instruction *instruction, uint32_t lanes);
void ptx_store(ptx_machine *machine, const ptx_instruction *instruction, uint32_t lanes);
void ptx_update(ptx_machine *machine, const ptx_instruction *instruction, uint32_t lanes);

/* call.c. Each queues the group's lanes wherever they go next. */
void ptx_enter_kernel(ptx_machine *machine, ptx_warp *warp, uint32_t lanes);
void ptx_call_function(ptx_machine *machine, ptx_group group);
void ptx_return(ptx_machine *machine, ptx_group group);

/* library.c. Arguments are widened to 64 bits. */
uint64_t ptx_call_library(ptx_machine *machine, uint32_t lane, const char *name,
                          const uint64_t arguments[5]);

/* synchronisation.c */
/* Returns true if the group held all of the collective's lanes, and so may continue. Otherwise the
 * group has been queued. */
bool ptx_join_collective(ptx_machine *machine, ptx_group group);
void ptx_join_barrier(ptx_machine *machine, ptx_group group);
void ptx_exit(ptx_machine *machine, uint32_t lanes);
/* Returns false if no barrier was complete. */
bool ptx_release_barriers(ptx_machine *machine);
