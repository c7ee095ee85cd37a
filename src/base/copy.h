/* Copies within host memory, avoiding the slow cases of memcpy that an application's buffers can
 * hit. Any thread may call. */
#pragma once
#include <string.h>

#include "base/base.h"

/* glibc uses `rep movsb` for copies longer than this, up to the size of a cache. */
#define LT_VECTOR_COPY (2 * LT_KIB)

/* Works like memmove. On AMD's processors `rep movsb` is over ten times slower if the destination
 * lies 1 to 31 bytes further into its page than the source, as a large block from malloc does
 * beside a page-aligned one. Such a copy is split into parts too short for `rep movsb`. */
static inline void lt_copy_bytes(void *to, const void *from, size_t size) {
  uintptr_t distance = (uintptr_t)to - (uintptr_t)from;
  bool is_slow = size > LT_VECTOR_COPY && size <= LT_MIB && (distance - 1) % (4 * LT_KIB) < 31;
  size_t at = 0;
  /* At a shorter distance, one part would overwrite the source of a later one. `part` is volatile
   * so that the compiler does not inline memmove. */
  if (is_slow && distance >= size)
    for (volatile size_t part = LT_VECTOR_COPY; size - at > part; at += part)
      memmove((char *)to + at, (const char *)from + at, part);
  memmove((char *)to + at, (const char *)from + at, size - at);
}

/* Works like memcpy, but bypasses the caches on x86-64. It is for one part of a copy that is too
 * large for them: glibc would see only the part, and read each line of the destination before
 * writing it. */
void lt_copy_non_temporal(void *to, const void *from, size_t size);
