/* The mapping engine's state for one device: what OpenMP calls its data environment. */
#pragma once
#include "core/device/device.h"
#include "mapping/table.h"

enum { LT_CONTEXT_CACHE_SLOTS = 32 };

/* The front end owns it and keeps it as long as the process lives. It starts as zeros, and then
 * lt_map_table_init and the first group of fields make it ready. */
struct lt_map_device {
  struct lt_device *core;
  atomic_bool shares_host_memory; /* unified shared memory: unmapped data is used in place */
  atomic_bool maps_in_place; /* zero-copy: new mappings are counted as usual, but get no copy */
  bool always_attaches;      /* pointers are attached even if neither end is newly mapped */

  /* Waits for another thread's dlclose, and withdraws the library. No lock is held. */
  void (*await_close)(void);

  /* An exposed mapping has had an attached pointer, which another library may follow to any other
   * mapping. */
  atomic_bool has_exposed_pointers;
  struct lt_map_table table;

  /* Idle stream contexts. A thread leaves its context in a cache slot, which it reaches without a
   * lock and which has a cache line to itself. If the slot is taken, the list gets the other. */
  struct lt_fork_lock contexts_lock;
  struct lt_stream_context *spare_contexts;
  struct {
    char padding[64 - sizeof(void *)];
    _Atomic(struct lt_stream_context *) context;
  } cache_slots[LT_CONTEXT_CACHE_SLOTS];
};

/* Notes that the program has the mapping's device address, and may pass it to another library. */
static inline void lt_mapping_expose(struct lt_map_device *device, struct lt_mapping *mapping) {
  mapping->is_exposed = true;
  if (mapping->has_attachments)
    device->has_exposed_pointers = true;
}
