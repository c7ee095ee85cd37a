/* The user's on-disk cache of compiled code, which all their processes share. The cache only saves
 * work, so nothing here fails: a cache that cannot be used finds nothing and stores nothing. Any
 * thread may call, each with its own slot, and every call may block. */
#pragma once
#include "base/sha256.h"

/* An open handle on the cache's entry for one key, whether or not the entry exists. */
struct lt_cache_slot {
  struct lt_digest key;
  char name[2 * sizeof(struct lt_digest) + 1];
  uint64_t limit;   /* on the size of the whole cache */
  int folder, lock; /* file descriptors; -1 if not open */
};

/* Returns the entry's contents, which the caller frees, or null if the entry is missing or damaged.
 * After a miss, other callers with the same key wait (for up to two minutes) until this slot is
 * closed, so that only one of them compiles. The caller closes the slot in either case. */
void *lt_cache_open(struct lt_digest key, struct lt_cache_slot *slot, size_t *size);

/* Writes the entry, first evicting the least recently used ones to keep the cache within its
 * limit. */
void lt_cache_store(const struct lt_cache_slot *slot, const void *bytes, size_t size);

void lt_cache_close(struct lt_cache_slot *slot);
