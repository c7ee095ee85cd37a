/* The device memory that the check watches, and the guards on each side of it. */
#pragma once
#include "base/range_map.h"
#include "core/memory/memory.h"
#include "core/queue/queue.h"
#include "diagnostics/check/findings.h"

/* Guards all the check's state. It comes after a mapping table's lock, and before the ledger's. */
void lt_check_lock(void);
void lt_check_unlock(void);

enum lt_buffer_kind {
  LT_BUFFER_ALLOCATION,
  LT_BUFFER_MAPPING,
  LT_BUFFER_PERMANENT /* a declared variable or an association, which has no guards */
};

struct lt_buffer {
  struct lt_range range;
  struct lt_device *device; /* null if it is the host's memory */
  enum lt_buffer_kind kind;
  size_t guard;
  struct lt_mention origin;
  unsigned generation;
  bool is_in_table;
};

static inline size_t lt_buffer_size(const struct lt_buffer *buffer) {
  return buffer->range.end - buffer->range.begin;
}

/* 0 without LIGHTER_CHECK. */
size_t lt_guard_for(size_t size);

/* False if that memory is gone, which a program may let happen to data that it has mapped. */
bool lt_read_host(void *to, const void *from, size_t size);

/* False if the device has failed. */
bool lt_buffer_read(const struct lt_buffer *buffer, size_t offset, void *to, size_t size);

/* The lock is held for these. */

/* Writes its guards, and lists it unless it overlaps another. */
void lt_buffer_add(struct lt_buffer *buffer);
void lt_buffer_remove(struct lt_buffer *buffer);

/* The one that holds the address or ends at it; the first that ends after it; or null. */
struct lt_buffer *lt_buffer_at(uintptr_t address);
struct lt_buffer *lt_buffer_from(uintptr_t address);

/* Reports and repairs damaged guards. `kernel` is the name of the one to blame, or null. */
void lt_buffer_inspect(const struct lt_buffer *buffer, struct lt_mention mention,
                       const char *kernel);
