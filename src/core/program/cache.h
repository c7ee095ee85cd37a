/* The user's cache of compiled code, shared by all their processes. It only ever saves work, so
 * nothing here fails: a cache that cannot be used finds nothing and keeps nothing. Any thread may
 * call, each with its own slot; all of these block. */
#pragma once
#include "base/sha256.h"

/* The place of one entry. */
struct lt_cache_slot {
  struct lt_digest key;
  char name[2 * sizeof(struct lt_digest) + 1];
  uint64_t limit;
  int folder, lock; /* -1 if not open */
};

/* Gives the entry, which the caller frees, or null if it is missing or damaged. In that case other
 * callers with the same key wait until this slot is closed, so that only one of them compiles. */
void *lt_cache_open(struct lt_digest key, struct lt_cache_slot *slot, size_t *size);

/* Writes the entry, and removes the least recently used ones if the cache is then too large. */
void lt_cache_store(const struct lt_cache_slot *slot, const void *bytes, size_t size);

void lt_cache_close(struct lt_cache_slot *slot);
