/* Views of untrusted, unaligned bytes. Check a range with lt_bytes_hold or lt_bytes_require first,
 * because the functions that slice and read do not. */
#pragma once
#include "base/error.h"

#include <inttypes.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(size_t) == 8,
               "images are read in the host's byte order, with 64-bit sizes");

struct lt_bytes {
  const unsigned char *data;
  size_t size;
};

#define LT_MALFORMED(...) lt_fail(LT_ERR_INVALID_BINARY, __VA_ARGS__)

static inline bool lt_bytes_hold(struct lt_bytes bytes, uint64_t offset, uint64_t size) {
  return offset <= bytes.size && size <= bytes.size - offset;
}

/* Returns the size of a table. On overflow it returns UINT64_MAX, which fails every range check. */
static inline uint64_t lt_table_size(uint64_t count, uint64_t entry_size) {
  uint64_t size;
  return __builtin_mul_overflow(count, entry_size, &size) ? UINT64_MAX : size;
}

/* Fails with "the <whole> is cut short: its <part> ends at byte N, but there are only M". */
static inline lt_status lt_bytes_require(struct lt_bytes bytes, uint64_t offset, uint64_t size,
                                         const char *whole, const char *part) {
  if (LT_LIKELY(lt_bytes_hold(bytes, offset, size)))
    return NULL;
  if (size >= UINT64_MAX - offset)
    return LT_MALFORMED("the %s is corrupt: its %s, at byte %" PRIu64 ", has an impossible size",
                        whole, part, offset);
  return LT_MALFORMED("the %s is cut short: its %s ends at byte %" PRIu64
                      ", but there are only %zu",
                      whole, part, offset + size, bytes.size);
}

static inline struct lt_bytes lt_bytes_slice(struct lt_bytes bytes, size_t offset, size_t size) {
  return (struct lt_bytes){bytes.data + offset, size};
}

static inline struct lt_bytes lt_bytes_from(struct lt_bytes bytes, size_t offset) {
  return lt_bytes_slice(bytes, offset, bytes.size - offset);
}

static inline struct lt_bytes lt_bytes_of(const char *text) {
  return (struct lt_bytes){(const unsigned char *)text, strlen(text)};
}

static inline bool lt_bytes_start_with(struct lt_bytes bytes, const char *prefix) {
  size_t length = strlen(prefix);
  return length <= bytes.size && memcmp(bytes.data, prefix, length) == 0;
}

static inline bool lt_bytes_equal(struct lt_bytes bytes, const char *text) {
  return bytes.size == strlen(text) && lt_bytes_start_with(bytes, text);
}

static inline bool lt_bytes_end_with(struct lt_bytes bytes, const char *suffix) {
  size_t length = strlen(suffix);
  return length <= bytes.size && lt_bytes_equal(lt_bytes_from(bytes, bytes.size - length), suffix);
}

/* Steps over `prefix` if the bytes start with it. */
static inline bool lt_bytes_skip(struct lt_bytes *bytes, const char *prefix) {
  if (!lt_bytes_start_with(*bytes, prefix))
    return false;
  *bytes = lt_bytes_from(*bytes, strlen(prefix));
  return true;
}

static inline uint16_t lt_bytes_u16(struct lt_bytes bytes, size_t offset) {
  uint16_t value;
  memcpy(&value, bytes.data + offset, sizeof value);
  return value;
}

static inline uint32_t lt_bytes_u32(struct lt_bytes bytes, size_t offset) {
  uint32_t value;
  memcpy(&value, bytes.data + offset, sizeof value);
  return value;
}

static inline uint64_t lt_bytes_u64(struct lt_bytes bytes, size_t offset) {
  uint64_t value;
  memcpy(&value, bytes.data + offset, sizeof value);
  return value;
}
