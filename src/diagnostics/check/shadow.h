/* A mapping's shadow is what the check knows about each of its bytes. The check cannot see loads
 * and stores, so it compares the host's bytes, the device's, and those of the last copy. A new
 * mapping is filled with poison, a pattern that marks the bytes that nothing has written.
 *
 * The caller holds the check's lock for all of these functions, and they may block to read device
 * memory. Memory that cannot be read yields no finding. Every range and offset counts from the
 * start of the mapping. */
#pragma once
#include "diagnostics/check/buffers.h"
#include "mapping/construct.h"

struct lt_shadow {
  struct lt_buffer buffer; /* the mapping's memory on the device */
  uintptr_t host;

  /* These bitmaps have a bit for each byte. A byte is `copied` if a construct has copied it, in
   * either direction, and `last_copy` holds the value that it had then. A byte is `dirty` if it is
   * a result on the device that a `from` clause asked for and did not copy back. */
  uint64_t *copied, *dirty;
  unsigned char *last_copy;

  struct lt_variable pending_from; /* the latest clause that left dirty bytes */

  /* A data construct's `to` clause that copied nothing though the host had changed the data. Its
   * place is null if there has been none since the last kernel. */
  struct lt_variable skipped_to;

  bool may_be_dirty; /* if false, no `dirty` bit has ever been set */
  bool was_stale;    /* stale bytes have been reported, so a warning would add nothing */

  uintptr_t *pointees; /* the device addresses of the mappings that are attached to this one */
  size_t pointee_count;

  /* A kernel may use the mapping without the check seeing: through a global pointer, or through one
   * beyond the number that the check follows. */
  bool has_untracked_pointer;

  uint64_t last_walk; /* see kernel.c */
};

/* Creates a shadow and stores it in the mapping, or returns null if memory has run out. A `guard`
 * of 0 means a permanent mapping. Any other is new, and this poisons its memory. */
struct lt_shadow *lt_shadow_create(struct lt_mapping *mapping, struct lt_device *device,
                                   size_t guard, struct lt_variable origin);
void lt_shadow_destroy(struct lt_shadow *shadow);

/* Returns the shadow of the mapping at that device address, or null. */
struct lt_shadow *lt_shadow_at(uintptr_t address);

/* Returns the shadow of the item's mapping or private copy, or null if it has none. A permanent
 * mapping gets its shadow here, on first use. */
struct lt_shadow *lt_shadow_of_item(const struct lt_construct *construct,
                                    const struct lt_map_item *item);

/* Returns the part of the mapping that the item covers. An item of size 0, which is a pointer,
 * covers all of it. */
struct lt_range lt_shadow_item_range(const struct lt_shadow *shadow,
                                     const struct lt_map_item *item);

void lt_bitmap_set(uint64_t *bits, struct lt_range range, bool value);
static inline bool lt_bitmap_get(const uint64_t *bits, size_t at) {
  return bits[at / 64] >> at % 64 & 1;
}

/* Notes that a construct has copied the range, so that the host and the device agree on it. */
void lt_shadow_record_copy(struct lt_shadow *shadow, struct lt_range range);

/* Marks as dirty the bytes that the device has written and that differ from `before`, which is host
 * memory as long as the range. Returns whether there were any. */
bool lt_shadow_mark_dirty(struct lt_shadow *shadow, struct lt_range range, const void *before);

/* The result of each search below. The bytes need not be adjacent. */
struct lt_found_bytes {
  size_t first, count;
};

/* Finds the bytes of a download, which has finished, that were never copied before and are still
 * poison. It ignores holes that look like a struct's usual padding, and sets *may_be_padding if
 * the rest look like a rarer sort. `is_array` means that the range has several elements. */
struct lt_found_bytes lt_shadow_find_unwritten(const struct lt_shadow *shadow,
                                               struct lt_range range, bool is_array,
                                               bool *may_be_padding);

/* Finds the bytes that the host has changed since their last copy, and that differ on
 * the device. */
struct lt_found_bytes lt_shadow_find_stale(const struct lt_shadow *shadow, struct lt_range range);

/* Finds the bytes that were never copied. It finds none if a kernel has written any of them, or if
 * they are few enough to be padding. */
struct lt_found_bytes lt_shadow_find_unsent(const struct lt_shadow *shadow, struct lt_range range);

/* For a `declare target` variable, which has no poison: finds the bytes that were never copied, and
 * that are zero on the device but not on the host. */
struct lt_found_bytes lt_shadow_find_unsent_global(const struct lt_shadow *shadow,
                                                   struct lt_range range);

struct lt_found_bytes lt_shadow_find_dirty(const struct lt_shadow *shadow);
