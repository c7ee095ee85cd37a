/* Keeps every range of addresses that the driver has allocated or registered. */
#pragma once
#include "driver.h"

typedef enum {
  /* The host faults on these addresses; their contents lie elsewhere. */
  REGION_DEVICE,
  REGION_VARIABLE, /* A module's variable. */
  REGION_HEAP,     /* From malloc in a kernel. */
  /* Host and device share these. */
  REGION_MANAGED,
  REGION_PINNED,
  REGION_REGISTERED,
} region_kind;

typedef struct region {
  uint64_t start, size;
  uint64_t serial; /* Distinguishes a later region at the same address. */
  region_kind kind;
  cu_context context;
  unsigned char *bytes;
  struct region *next, *previous;
} region;

/* Returns null if no more memory of that kind is available. `registered` is the caller's memory,
 * for a region that is registered rather than allocated. */
region *region_create(region_kind kind, cu_context context, size_t size, void *registered);
void region_destroy(region *freed);
void regions_destroy(cu_context context);

/* Returns any region that overlaps the range, or null. */
region *region_find(uint64_t start, uint64_t size);
/* Returns the host address of the contents at `address`. */
unsigned char *region_bytes(region *holder, uint64_t address);
/* Whether work in `context` may touch the region directly. */
bool region_is_visible(const region *holder, cu_context context);
/* Whether the address lies in the range that is reserved for device memory. */
bool is_device_address(uint64_t address);

static inline bool region_is_on_device(const region *holder) { return holder->kind <= REGION_HEAP; }
