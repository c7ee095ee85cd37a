/* A device's mapping table: which host memory has a copy on it.
 *
 * The lock is held only to look and to count, never across an allocation, a copy or a kernel. A
 * construct that is filling or emptying a mapping owns it meanwhile. Other constructs wait for that
 * to end before they take anything, so none holds one mapping while it waits for another. */
#pragma once
#include "base/range_map.h"
#include "core/device/device.h"
#include "omp/common/abi.h"

struct omp_device;
struct omp_entry;
struct omp_library;

/* A pointer or Fortran descriptor, inside a mapping, whose device copy holds a device address.
 * Copies pass it over. */
struct omp_attachment {
  struct lt_range host;
  char *value;
  bool has_arrived; /* so another construct need not send it again */
};

struct omp_mapping {
  struct lt_range host;
  char *device;
  uintptr_t base; /* the base address it was mapped with, which pointers also match */
  /* The lowest base of this and later mappings, if below `host`. It may be that of a past one. */
  uintptr_t lowest_base;

  /* OpenMP's reference count, and the one of ompx_hold, which `delete` does not clear. */
  uint32_t references, holds;
  bool is_permanent; /* declared or associated, so the counts mean nothing */
  bool is_listed;
  uint8_t counts_moved; /* by the construct whose stamp this is */
  atomic_bool has_attachments;
  atomic_bool has_twin;   /* another library has a copy too, and nobody has been warned */
  atomic_bool is_exposed; /* the observer has learnt that the program knows its device address */
  uint32_t users;         /* pointers to this object that constructs keep outside the lock */
  uint64_t stamp;
  const struct omp_construct *owner;

  struct lt_block block; /* empty if the memory is not the mapping's to free */
  struct lt_range_map attachments;
  const struct omp_entry *entry; /* if declared; `device` is then null until it is first needed */

  /* Where it was made, for messages. */
  const struct tgt_ident *where;
  const char *name;
  struct omp_mapping *next;
  struct omp_shadow *shadow; /* starts as null, and is the observer's to use */
};

struct omp_table {
  struct lt_fork_lock lock;
  struct lt_range_map mappings;
  struct lt_range_map constants; /* the libraries' read-only memory, never copied back to */
  uintptr_t longest_reach;       /* the furthest that a base has ever lain above its mapping */
  uint64_t stamp;
  struct lt_signal released; /* an owner has finished */
  unsigned contention;       /* above 0 for a while after a construct has had to wait */
  _Atomic(lt_status) lost;   /* why the device cannot be used any more */
  struct omp_mapping *spare;
  unsigned spare_count;
};

void lt_omp_table_init(struct omp_table *table);

static inline void lt_omp_table_lock(struct omp_table *table) {
  lt_fork_lock_acquire(&table->lock);
}
static inline void lt_omp_table_unlock(struct omp_table *table) {
  lt_fork_lock_release(&table->lock);
}

static inline struct omp_mapping *lt_omp_mapping_of(struct lt_range *range) {
  return range ? LT_CONTAINER(range, struct omp_mapping, host) : NULL;
}

static inline char *lt_omp_translate(const struct omp_mapping *mapping, const void *host) {
  return (char *)((uintptr_t)mapping->device + ((uintptr_t)host - mapping->host.begin));
}

static inline bool lt_omp_mapping_is_in_place(const struct omp_mapping *mapping) {
  return (uintptr_t)mapping->device == mapping->host.begin;
}

/* The lock is held for all of these. */

/* A mapping that shares a byte with the range. For a size of 0, the one that a pointer with this
 * value matches. */
struct omp_mapping *lt_omp_table_find(const struct omp_table *table, const void *begin,
                                      size_t size);

static inline bool lt_omp_mapping_is_ready(const struct omp_mapping *mapping) {
  return !mapping->owner && mapping->device;
}

/* The count that a map type moves. */
static inline uint32_t *lt_omp_mapping_count(struct omp_mapping *mapping, uint64_t type) {
  return type & TGT_MAP_HOLD ? &mapping->holds : &mapping->references;
}

/* True only the first time for each count and stamp, since a construct moves a count once however
 * many of its items lie in the mapping. */
static inline bool lt_omp_mapping_moves(struct omp_mapping *mapping, uint64_t stamp,
                                        uint64_t type) {
  uint8_t count = type & TGT_MAP_HOLD ? 2 : 1;
  uint8_t moved = mapping->stamp == stamp ? mapping->counts_moved : 0;
  mapping->stamp = stamp;
  mapping->counts_moved = moved | count;
  return !(moved & count) && !mapping->is_permanent;
}

/* Lets go of the lock until the mapping may be ready: waits for its owner, or loads its library.
 * Whatever the caller had found in the table is stale afterwards. */
lt_status lt_omp_table_await(struct omp_device *device, struct omp_mapping *mapping);

/* A mapping with no memory and no users, which is put in the table if `listed`. */
lt_status lt_omp_table_create(struct omp_table *table, const void *base, const void *begin,
                              size_t size, bool listed, struct omp_mapping **out);
void lt_omp_table_unlist(struct omp_table *table, struct omp_mapping *mapping);

/* Frees a mapping that is not listed, and has no users, memory or attachments. */
void lt_omp_table_discard(struct omp_table *table, struct omp_mapping *mapping);

/* Finds or adds the record of a pointer, or a descriptor, that lies in the mapping. */
lt_status lt_omp_mapping_attach(struct omp_mapping *mapping, const void *pointer, size_t size,
                                struct omp_attachment **out);

/* The lock is not held for these. */

/* Frees mappings, linked by `next`, that are not listed and have no users. */
void lt_omp_table_destroy(struct omp_device *device, struct omp_mapping *mappings);

/* Adds a library's variables and indirect functions; takes them out again, along with
 * whatever else of its memory is still mapped, and forgets its names. */
lt_status lt_omp_table_declare(struct omp_device *device, const struct omp_library *library);
void lt_omp_table_withdraw(struct omp_device *device, const struct omp_library *library);

/* How many bytes of some mapping's copy lie from a device address on, or 0. Looks at them all. */
size_t lt_omp_table_copy_extent(struct omp_table *table, const void *address);

/* Makes every construct that waits, or would, fail with the error. */
void lt_omp_table_abandon(struct omp_table *table, lt_status why);
