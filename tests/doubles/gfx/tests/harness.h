/* Replaces ROCr's loader and the queue: maps a code object and dispatches its kernels. GPU
 * addresses equal the host's, and only the code object, `memory` and the packet can be reached. */
#pragma once
#include "device.h"
#include "doubles/gfx/gfx.h"
#include "support/test.h"

enum { MEMORY_WORDS = 1 << 17 };
#define GROUP_APERTURE 0x1000000000000ull
#define PRIVATE_APERTURE 0x2000000000000ull

/* Two buffers, which are each kernel's first two arguments. The second is read-only to it. */
extern struct memory {
  uint64_t out[MEMORY_WORDS], in[MEMORY_WORDS];
} memory;

/* A size of 0 counts as 1. */
struct launch {
  const char *kernel;
  uint32_t grid[3];
  uint16_t group[3];
  uint64_t argument;      /* the third */
  int stack, dynamic_lds; /* added to what the kernel's descriptor asks for */
  unsigned deadlock_timeout_ms;
  bool (*is_cancelled)(void *data);
};

/* Takes "TARGET CODE_OBJECT" from the command line, and exits if it cannot. */
void load_code_object(int count, char **arguments);
extern uint32_t target;

/* Any thread may call it. `out` keeps what it held. */
struct gfx_outcome dispatch(struct launch launch);

/* Fails the test unless the dispatch finishes. */
void finish(struct launch launch);
