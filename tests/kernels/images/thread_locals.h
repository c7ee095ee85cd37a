/* The type that thread_locals.c shares with test_thread_locals.c. */
#pragma once
#include <stdint.h>

/* The registers that AVX-512 adds. */
struct registers {
  uint64_t vectors[16][8], masks[8];
};
