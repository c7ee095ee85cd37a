/* Kernels that fault, trap or deadlock, for test_failures.c. */
#include "../device.h"

SHARED volatile uint32_t cells[4];

KERNEL(unknown) { __asm__ volatile("v_mfma_f32_4x4x1f32 v[0:3], v0, v0, v[0:3]" ::: "v3"); }

KERNEL(trap) {
  if (ID == argument)
    __builtin_trap();
}

KERNEL(load) { out[0] = *(const uint64_t *)(argument + ITEM); }
KERNEL(store) { *(uint64_t *)argument = 0x1122334455667788; }
KERNEL(add) { __atomic_fetch_add((uint32_t *)argument, 1, __ATOMIC_RELAXED); }
KERNEL(call) { ((void (*)(void))argument)(); }
KERNEL(read_lds) { out[0] = cells[argument]; }

KERNEL(read_stack) {
  volatile uint32_t words[4];
  words[in[0]] = 1;
  out[0] = words[argument];
}

KERNEL(wait_in_lds) {
  while (cells[0])
    continue;
}

KERNEL(wait_for_host) {
  while (!__atomic_load_n(out, __ATOMIC_ACQUIRE))
    continue;
}
