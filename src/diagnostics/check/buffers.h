/* The table of all buffers that the check tracks, mappings and allocations alike, by their device
 * addresses. A buffer has a guard at each end: spare bytes that hold a known pattern, so that a
 * write out of bounds shows. Reading or writing a buffer or its guards blocks for the copy, and is
 * not ordered with any queue. Any thread may call. */
#pragma once
#include "base/range_map.h"
#include "core/memory/memory.h"
#include "core/queue/queue.h"
#include "diagnostics/common/variables.h"

/* The check's lock protects all of the check's state. It comes after a mapping table's lock, and
 * before the statistics lock. */
void lt_check_lock(void);
void lt_check_unlock(void);

enum lt_buffer_kind {
  LT_BUFFER_ALLOCATION, /* belongs to allocations.c; the other two are part of an lt_shadow */
  LT_BUFFER_MAPPING,
  LT_BUFFER_PERMANENT /* a `declare target` variable or an association, which has no guards */
};

struct lt_buffer {
  struct lt_range range;    /* without the guards */
  struct lt_device *device; /* null for pinned host memory */
  enum lt_buffer_kind kind;
  size_t guard;              /* the size of each */
  struct lt_variable origin; /* the clause or call that made the buffer */
  unsigned generation;       /* its lt_fork_generation, set by lt_buffer_add */
  bool is_in_table;          /* set by lt_buffer_add */
};

static inline size_t lt_buffer_size(const struct lt_buffer *buffer) {
  return buffer->range.end - buffer->range.begin;
}

/* Returns the size of each guard for a buffer of that size, or 0 without LIGHTER_CHECK. */
size_t lt_buffer_guard_size(size_t size);

/* Copies host memory, or returns false if it is not readable. A program may free data that is still
 * mapped, so the check cannot use memcpy for it. */
bool lt_host_try_read(void *to, const void *from, size_t size);

/* Copies from the buffer to the host. Returns false if the device has failed. */
bool lt_buffer_read(const struct lt_buffer *buffer, size_t offset, void *to, size_t size);

/* The caller holds the check's lock for the following. */

/* Writes the buffer's guards, and adds it to the table, unless it is empty, it overlaps another or
 * memory has run out. The caller still owns the buffer, and removes it before freeing it. */
void lt_buffer_add(struct lt_buffer *buffer);
void lt_buffer_remove(struct lt_buffer *buffer);

/* Returns the buffer that contains the address or ends at it, or null. */
struct lt_buffer *lt_buffer_at(uintptr_t address);

/* Returns the first buffer that ends after the address, or null. */
struct lt_buffer *lt_buffer_from(uintptr_t address);

/* If the guards have been overwritten, reports an overrun of `variable` and restores them. `kernel`
 * is the name of the kernel that did it, or null to leave that out of the message. */
void lt_buffer_check_guards(const struct lt_buffer *buffer, struct lt_variable variable,
                            const char *kernel);
