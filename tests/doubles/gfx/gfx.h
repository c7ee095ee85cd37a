/* Runs AMD GPU kernels by interpreting their machine code. It knows nothing of drivers or queues:
 * the caller describes a dispatch and lends it memory. Several threads may each run one. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum gfx_access { GFX_READ, GFX_WRITE, GFX_EXECUTE };

/* GPU addresses from `base` on, which the host finds at `bytes`. */
struct gfx_span {
  uint64_t base, size;
  unsigned char *bytes;
  bool is_over_pcie; /* PCIe carries only three atomic operations */
};

struct gfx_dispatch {
  uint32_t target; /* as the driver numbers them: 90010 is gfx90a */
  uint64_t id;     /* the packet's index in its queue */

  /* The 64 bytes of the AQL packet, which give the shape, the kernel and its arguments. */
  const void *packet;
  uint64_t slot, queue; /* the GPU addresses of the packet and of the queue */

  /* The windows through which flat addresses reach LDS and scratch; each is 4 GiB long. The
   * interpreter owns the memory behind both. */
  uint64_t group_aperture, private_aperture;

  /* Finds the largest span around `address` that allows the access, or returns false. The
   * interpreter may cache spans until the dispatch ends. */
  bool (*translate)(void *data, uint64_t address, enum gfx_access access, struct gfx_span *span);

  /* Called periodically; returning true abandons the dispatch. May be null. */
  bool (*is_cancelled)(void *data);
  void *data;

  /* How long waves may do nothing but poll global memory, which the host or another dispatch could
   * still change, before that counts as a deadlock. Zero means 20 seconds. */
  unsigned deadlock_timeout_ms;
};

enum gfx_status {
  GFX_FINISHED,
  GFX_CANCELLED,
  GFX_MEMORY_FAULT,       /* at `address`, with `access` */
  GFX_TRAP,               /* s_trap, with `trap` */
  GFX_TOO_MANY_REGISTERS, /* for one compute unit to hold a group */
  GFX_UNMODELLED, /* an instruction or setting that the interpreter does not know; a deadlock */
};

struct gfx_outcome {
  enum gfx_status status;
  uint64_t address, program_counter;
  enum gfx_access access;
  unsigned trap;
  char text[256]; /* what happened, unless it finished */
};

/* Whether there is an interpreter for that processor. */
bool gfx_knows_target(uint32_t target);

/* Returns when every work-item has ended, or at the first that cannot go on. */
struct gfx_outcome gfx_run(const struct gfx_dispatch *dispatch);
