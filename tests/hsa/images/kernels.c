/* The kernels for the HSA tests: those of the Offload API suite, and more that depend on how AMD
 * GPUs are launched. */
#include "kernels.h"

#include "../../ol/kernels.c" /* NOLINT(bugprone-suspicious-include) */

/* Each image is built with its own name here, so that a test can tell which one was loaded. */
LK_GLOBAL char built_as[32] = BUILT_AS;

/* The offsets are those of code object versions 5 and 6, which the host never assumes. */
LK_KERNEL(read_hidden_arguments, struct launch_state *out) {
  const __attribute__((address_space(4))) char *hidden = __builtin_amdgcn_implicitarg_ptr();
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a type */
#define HIDDEN(type, offset) (*(const __attribute__((address_space(4))) type *)(hidden + (offset)))
  *(volatile uint32_t *)lk_dynamic_group_memory() = 0;
  for (int axis = 0; axis < 3; axis++) {
    out->groups[axis] = HIDDEN(uint32_t, 4 * axis);
    out->items[axis] = HIDDEN(uint16_t, 12 + 2 * axis);
    out->remainders[axis] = HIDDEN(uint16_t, 18 + 2 * axis);
    out->offsets[axis] = HIDDEN(uint64_t, 40 + 8 * axis);
  }
  out->grid[0] = __builtin_amdgcn_grid_size_x();
  out->grid[1] = __builtin_amdgcn_grid_size_y();
  out->grid[2] = __builtin_amdgcn_grid_size_z();
  out->dimensions = HIDDEN(uint16_t, 64);
  out->group_memory = HIDDEN(uint32_t, 120);
  out->queue = HIDDEN(uint64_t, 200);
  out->queue_register = (uint64_t)__builtin_amdgcn_queue_ptr();
}

/* The result depends on the order of the launches, and on each one's own packet. */
LK_KERNEL(hash_step, uint32_t *cell, uint32_t term) {
  if (!lk_global_id(LK_X))
    *cell = 31 * *cell + term + __builtin_amdgcn_grid_size_x();
}

LK_KERNEL(take_large_argument, uint32_t *cell, struct large_argument large_argument) {
  *cell = 31 * *cell + large_argument.words[0] + large_argument.words[749];
}

LK_KERNEL(use_table, uint32_t *values) {
  volatile uint32_t table[TABLE_WORDS];
  uint32_t self = (uint32_t)lk_global_id(LK_X);
  for (uint32_t i = 0; i < TABLE_WORDS; i++)
    table[i] = i * self;
  values[self] = table[values[self]];
}

/* NOLINTNEXTLINE(misc-no-recursion): so that the compiler cannot bound the stack */
__attribute__((noinline)) static uint32_t descend(uint32_t depth) {
  volatile uint32_t frame[FRAME_WORDS];
  frame[depth % FRAME_WORDS] = depth;
  uint32_t below = depth ? descend(depth - 1) : 0;
  return below + frame[depth % FRAME_WORDS];
}

LK_KERNEL(recurse, uint32_t *values) {
  values[lk_global_id(LK_X)] = descend(values[lk_global_id(LK_X)]);
}

/* Sets the first flag, and ends once the second is set. */
LK_KERNEL(spin_until_told, uint32_t *flags) {
  __atomic_store_n(&flags[0], 1, __ATOMIC_RELEASE);
  while (!__atomic_load_n(&flags[1], __ATOMIC_ACQUIRE))
    __builtin_amdgcn_s_sleep(8);
}

LK_KERNEL(trap, void) { __builtin_trap(); }

#ifdef WITH_CONSTRUCTORS
LK_GLOBAL uint32_t history;
LK_GLOBAL uint32_t *final_history;

__attribute__((constructor(102))) static void second(void) { history = 10 * history + 2; }
__attribute__((constructor(101))) static void first(void) { history = 10 * history + 1; }
__attribute__((destructor(102))) static void third(void) { history = 10 * history + 3; }
__attribute__((destructor(101))) static void fourth(void) { *final_history = 10 * history + 4; }
#endif

#ifdef WITH_UNDEFINED
extern __attribute__((visibility("default"))) uint32_t nowhere;
LK_KERNEL(use_undefined, void) { nowhere++; }
#endif
