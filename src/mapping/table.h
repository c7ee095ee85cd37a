/* A device's mapping table: which host memory has a copy on the device. Any thread may call.
 *
 * The lock is held only to look and to count, never while a construct allocates device memory,
 * copies or runs a kernel. A construct that is filling a new mapping, or copying back one that
 * ends, is its owner meanwhile. Other constructs wait for that before they retain anything, so none
 * keeps one mapping while it waits for another. */
#pragma once
#include "base/range_map.h"
#include "core/memory/pool.h"
#include "mapping/flags.h"
#include "mapping/source.h"

struct lt_map_device;

/* An attached pointer: a pointer or Fortran descriptor, inside a mapping, whose copy on the device
 * holds a device address. Copies of the mapping skip it. */
struct lt_map_attachment {
  struct lt_range host;
  char *value;
  const char *pointee; /* the device address of the mapping that it leads to, or null */
  bool has_arrived;    /* the device has that value, so another construct need not send it again */
};

/* An executable or shared library that has `declare target` globals. The front end owns it, and
 * keeps it unchanged until it has been withdrawn from every device. `global` is whatever the front
 * end passed to lt_map_declare_global. */
struct lt_map_library {
  struct lt_range memory;
  struct lt_range constants; /* its read-only part, to which nothing is ever copied back */

  /* Finds a global's address on the device. It is called with no lock held, when the address is
   * first needed, and may block to load the library's image. */
  lt_status (*find_address)(const void *global, struct lt_map_device *device, char **out);

  /* Returns a global's name for a message. The table's lock may be held. */
  struct lt_substring (*name)(const void *global);

  /* The ID of a thread that is inside dlclose for it, or 0. This alone may change. */
  atomic_int closer;
};

/* Whether the library's memory may vanish at any moment. */
bool lt_map_library_is_vanishing(const struct lt_map_library *library);

/* Device memory that several mappings lie in, as far apart as they are on the host. */
struct lt_shared_block {
  struct lt_block block; /* empty until the first mapping needs it */
  struct lt_range host;  /* what it stands for */
  uintptr_t base;        /* of the array */
  atomic_uint users;     /* the mappings in it, and the construct that is making it */
  atomic_bool is_exposed;

  /* For that construct: its next block, and the items that may belong to this one. */
  struct lt_shared_block *next;
  struct lt_map_item *first, *end;
  struct lt_shared_block *reused; /* an earlier block that they go into instead, or null */
  bool is_required;               /* its kernel cannot run if the block does not fit */
};

/* For a global that several libraries define, and whose value has moved between their images. */
struct lt_replicas {
  const struct lt_map_library *holder; /* whose image has the value; null if a block has it */

  /* Once the program knows an address of the global, the value returns there after each kernel. */
  char *home;
  const struct lt_map_library *home_holder;
  struct lt_shared_block *home_block; /* if `home` is in no image */
};

struct lt_mapping {
  struct lt_range host;
  char *device;   /* the address of the copy; for a global, null until it is first needed */
  uintptr_t base; /* the base address that it was mapped with, which pointers also match */
  /* The lowest base of this and higher mappings, if that is below `host`. It bounds the search for
   * a pointer's match, and may be out of date by being too low. */
  uintptr_t lowest_base;

  uint32_t reference_count; /* OpenMP's */
  uint32_t hold_count;      /* that of ompx_hold, which `delete` does not clear */
  bool is_permanent;        /* a global or an association, which has no reference count */
  bool is_in_table;         /* false for a private copy, and once it has been unmapped */
  uint8_t counts_moved;     /* which counts the construct with `stamp` has changed */
  atomic_bool has_attachments;
  bool is_pointee;          /* a pointer has been attached to it */
  bool is_known_to_kernels; /* one has had its device address, and may have stored that */
  bool may_be_stored;       /* a search has found that address in the device's data */
  atomic_bool is_exposed;   /* the program has asked for its device address */
  uint32_t users;           /* pointers to this object that are kept outside the lock */
  uint32_t finders;         /* the users that are in its library's `find_address` */
  uint64_t stamp;
  const struct lt_construct *owner;

  struct lt_block block;          /* empty if the memory is not the mapping's to free */
  struct lt_shared_block *shared; /* or it lies in this */
  struct lt_range_map attachments;

  /* These are only for a global. `library` is null between the closing of the one that declared it
   * and its declaration by another. */
  const struct lt_map_library *library;
  void *_Atomic global; /* a user may test it for null without the lock */
  struct lt_replicas *replicas;

  /* The construct and the item that made it, for messages. */
  struct lt_source source;
  const void *name;

  struct lt_mapping *next;
  struct lt_shadow *shadow; /* starts as null, and is for the diagnostics to use */
};

struct lt_map_table {
  struct lt_fork_lock lock;
  struct lt_range_map mappings;
  struct lt_range_map constants; /* of each library */
  struct lt_range_map in_place;  /* the counts of data that has no copy; see unified.c */
  uintptr_t max_base_past_end;   /* the furthest that a base has ever lain above its mapping */
  uint64_t stamp;                /* the last that was given to a construct */
  struct lt_signal released;     /* notified when an owner, or a pause, has finished */
  const void *paused_by;         /* who is moving mappings, while no other construct may start */
  bool has_sections;             /* some mapping has begun elsewhere than at its base */
  unsigned long_searches;        /* for stored addresses, on behalf of attached pointers */
  unsigned scratch_backoff; /* constructs that are to avoid scratch memory, since one had to wait */
  _Atomic(lt_status) failure; /* why the device cannot be used any more */
  struct lt_mapping *spare;   /* objects to reuse */
  unsigned spare_count;
};

/* The table starts as zeros. */
void lt_map_table_init(struct lt_map_table *table);

static inline void lt_map_table_lock(struct lt_map_table *table) {
  lt_fork_lock_acquire(&table->lock);
}
static inline void lt_map_table_unlock(struct lt_map_table *table) {
  lt_fork_lock_release(&table->lock);
}

static inline struct lt_mapping *lt_mapping_of(struct lt_range *range) {
  return range ? LT_CONTAINER(range, struct lt_mapping, host) : NULL;
}

/* Returns the device address that corresponds to a host address, which may lie outside. */
static inline char *lt_mapping_translate(const struct lt_mapping *mapping, const void *host) {
  return (char *)((uintptr_t)mapping->device + ((uintptr_t)host - mapping->host.begin));
}

/* Returns the bytes to leave before a copy so that its base is aligned as on the host. Device code
 * relies on that when only a part of a struct is mapped. */
static inline size_t lt_map_padding(uintptr_t base, uintptr_t begin) {
  uintptr_t bits = base | LT_ALIGNMENT;
  return (begin - base) & ((bits & -bits) - 1);
}

/* Whether the device uses the host's memory rather than a copy. */
static inline bool lt_mapping_is_in_place(const struct lt_mapping *mapping) {
  return (uintptr_t)mapping->device == mapping->host.begin;
}

/* The caller holds the lock for the following, and still does after a failure. */

/* Returns a mapping that shares a byte with the range, or null. For a size of 0, returns the one
 * that a pointer with this value matches. */
struct lt_mapping *lt_map_table_find(const struct lt_map_table *table, const void *begin,
                                     size_t size);

/* Returns the first mapping that ends after the address, or null. */
static inline struct lt_mapping *lt_map_table_next(const struct lt_map_table *table,
                                                   uintptr_t address) {
  return lt_mapping_of(lt_range_map_from(&table->mappings, address));
}

/* Visits the mappings that have a byte in a range. The loop's body keeps the lock. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the macro declares `mapping` */
#define LT_EACH_MAPPING(mapping, table, range)                               \
  for (struct lt_mapping *mapping = lt_map_table_next(table, (range).begin); \
       mapping && mapping->host.begin < (range).end;                         \
       mapping = lt_map_table_next(table, mapping->host.end))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool lt_mapping_is_ready(const struct lt_mapping *mapping) {
  return !mapping->owner && mapping->device;
}

/* Releases the lock until `released` has been notified. Fails if the table has been abandoned. */
lt_status lt_map_table_wait(struct lt_map_table *table);

/* Waits, as above, until nobody but `self` has paused the table. */
static inline lt_status lt_map_table_await_turn(struct lt_map_table *table, const void *self) {
  while (LT_UNLIKELY(table->paused_by) && table->paused_by != self)
    LT_TRY(lt_map_table_wait(table));
  return NULL;
}

/* For a mapping that is not ready: releases the lock while it waits for the owner or finds the
 * global's address. Whatever the caller had found in the table is stale afterwards. */
lt_status lt_mapping_await(struct lt_map_device *device, struct lt_mapping *mapping);

/* Returns the count that an item with these flags changes. */
static inline uint32_t *lt_mapping_count(struct lt_mapping *mapping, unsigned flags) {
  return flags & LT_MAP_HOLD ? &mapping->hold_count : &mapping->reference_count;
}

/* Notes that the construct with this stamp has reached that count, and returns whether it should
 * change it. It does so once, however many of its items lie in the mapping. */
static inline bool lt_mapping_mark_counted(struct lt_mapping *mapping, uint64_t stamp,
                                           unsigned flags) {
  uint8_t count = flags & LT_MAP_HOLD ? 2 : 1;
  uint8_t moved = mapping->stamp == stamp ? mapping->counts_moved : 0;
  mapping->stamp = stamp;
  mapping->counts_moved = moved | count;
  return !(moved & count) && (!mapping->is_permanent || flags & LT_MAP_HOLD);
}

/* Lowers or clears the count for an item of the exit that has this stamp. */
static inline void lt_mapping_count_down(struct lt_mapping *mapping, uint64_t stamp,
                                         unsigned flags) {
  uint32_t *count = lt_mapping_count(mapping, flags);
  if (lt_mapping_mark_counted(mapping, stamp, flags) && *count)
    --*count;
  if (flags & LT_MAP_DELETE)
    *count = 0;
}

static inline bool lt_mapping_is_referenced(const struct lt_mapping *mapping) {
  return mapping->is_permanent || mapping->reference_count || mapping->hold_count;
}

/* Makes a mapping that has no memory and no users. With `in_table`, the range must overlap no
 * other. A failure leaves the table as it was. */
lt_status lt_map_table_create(struct lt_map_table *table, const void *base, const void *begin,
                              size_t size, bool in_table, struct lt_mapping **out);

/* Takes the mapping out of the table. Its last user destroys it, or the caller if it has none. */
void lt_map_table_remove(struct lt_map_table *table, struct lt_mapping *mapping);

/* Frees a mapping that is not in the table, and has no users, memory or attachments. */
void lt_map_table_recycle(struct lt_map_table *table, struct lt_mapping *mapping);

/* Finds or adds the attachment for a pointer in the mapping. The mapping owns it. */
lt_status lt_mapping_attach(struct lt_mapping *mapping, const void *pointer, size_t size,
                            struct lt_map_attachment **out);

/* As lt_data_label, and then how the mapping came to be. */
struct lt_label lt_mapping_label(const struct lt_mapping *mapping);

/* The caller does not hold the lock for the following. */

/* Lets go of a block, and frees it if that was its last user. */
void lt_shared_block_release(struct lt_map_device *device, struct lt_shared_block *shared);

/* Frees a mapping's device memory, or its part of a shared block. It leaves the fields as they are.
 */
void lt_mapping_free_memory(struct lt_map_device *device, const struct lt_mapping *mapping);

/* Frees mappings, linked by `next`, that are not in the table and have no users, with their memory.
 * No queued work may still use that. */
void lt_mappings_destroy(struct lt_map_device *device, struct lt_mapping *mappings);

/* If only a part of the range is mapped, returns that mapping's range. Otherwise returns zeros. */
struct lt_range lt_map_table_partial_overlap(struct lt_map_table *table, struct lt_range range);

/* Returns how many bytes of some mapping's copy lie from a device address on, or 0. It looks at
 * every mapping. */
size_t lt_map_table_device_extent(struct lt_map_table *table, const void *address);

/* Makes every construct that is waiting, and every later one, fail with the error. */
void lt_map_table_abandon(struct lt_map_table *table, lt_status why);
