/* The types and constants that kernels.c shares with the tests. */
#pragma once
#include <stdint.h>

/* What a kernel learns from its hidden arguments and its packet. */
struct launch_state {
  uint32_t groups[3], items[3], remainders[3], grid[3], dimensions, group_memory;
  uint64_t offsets[3], queue, queue_register;
};

struct large_argument {
  uint32_t words[750];
};

enum { FRAME_WORDS = 24, TABLE_WORDS = 300 };
