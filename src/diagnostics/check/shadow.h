/* What the check knows of each byte of a mapping. The check's lock is held for all of this. Offsets
 * count from the mapping's start. */
#pragma once
#include "diagnostics/check/buffers.h"
#include "mapping/construct.h"

struct lt_shadow {
  struct lt_buffer buffer;
  uintptr_t host;

  /* A bit for each byte. `exchanged` has each known one's host value as of its last copy. */
  uint64_t *known, *owed;
  unsigned char *exchanged;

  struct lt_mention debtor; /* the `from` clause that has yet to bring back the owed bytes */
  struct lt_mention missed; /* a data construct's `to` clause that found the copy stale */
  bool has_debt, has_warned;

  uintptr_t *links; /* device addresses in the mappings that its attached pointers lead to */
  size_t link_count;
  bool is_reachable_unseen; /* through a global pointer */
  uint64_t stamp;
};

/* Makes the mapping's shadow, and poisons its memory if it is new. Null if memory has run out. */
struct lt_shadow *lt_shadow_make(struct lt_mapping *mapping, struct lt_device *device, size_t guard,
                                 struct lt_mention origin);
void lt_shadow_free(struct lt_shadow *shadow);

/* Of the mapping at that device address, or null. */
struct lt_shadow *lt_shadow_at(uintptr_t address);

/* The offsets of the part of the item that is mapped. A pointer stands for the whole mapping. */
struct lt_range lt_shadow_part(const struct lt_shadow *shadow, const struct lt_map_item *item);

void lt_bits_set(uint64_t *bits, struct lt_range range, bool value);
static inline bool lt_bit(const uint64_t *bits, size_t at) { return bits[at / 64] >> at % 64 & 1; }

/* The bytes that a search has found. */
struct lt_extent {
  size_t first, count;
};

/* Those that were never copied, but came to the host as poison. Holes that could be a struct's
 * usual padding do not count, and *may_be_padding tells of rarer kinds. The host has the bytes. */
struct lt_extent lt_shadow_find_garbage(const struct lt_shadow *shadow, struct lt_range range,
                                        bool is_array, bool *may_be_padding);

/* Host and device now agree on the range. */
void lt_shadow_exchange(struct lt_shadow *shadow, struct lt_range range);

/* Those that the host has changed since their last copy, and that differ on the device. */
struct lt_extent lt_shadow_find_stale(const struct lt_shadow *shadow, struct lt_range range);

/* Of a declared variable: those that were never copied, and are zero on the device alone. */
struct lt_extent lt_shadow_find_unshared(const struct lt_shadow *shadow, struct lt_range range);

/* Those that were never copied, provided that no kernel has written any of them. */
struct lt_extent lt_shadow_find_unsent(const struct lt_shadow *shadow, struct lt_range range);

/* Marks as owed the bytes that the device has written and that differ from `before`, which is in
 * the host's memory. False if there are none. */
bool lt_shadow_owe(struct lt_shadow *shadow, struct lt_range range, const void *before);
struct lt_extent lt_shadow_find_owed(const struct lt_shadow *shadow);
