/* Copying within the host's memory, for data whose address the application chose. */
#pragma once
#include <string.h>

#include "base/base.h"

/* glibc gives copies longer than this, up to the size of a cache, to `rep movsb`. */
#define LT_VECTOR_COPY (2 * LT_KIB)

/* memmove. On AMD's processors `rep movsb` is over ten times slower if the target lies 1 to 31
 * bytes further into its page than the source, as a large block of malloc's does beside a
 * page-aligned one. */
static inline void lt_copy_bytes(void *to, const void *from, size_t size) {
  uintptr_t distance = (uintptr_t)to - (uintptr_t)from;
  bool is_slow = size > LT_VECTOR_COPY && size <= LT_MIB && (distance - 1) % (4 * LT_KIB) < 31;
  size_t at = 0;
  if (is_slow && distance >= size) /* or the parts would overwrite their own source */
    for (volatile size_t part = LT_VECTOR_COPY; size - at > part; at += part) /* not inlined */
      memmove((char *)to + at, (const char *)from + at, part);
  memmove((char *)to + at, (const char *)from + at, size - at);
}

/* memcpy for a part of a copy that is too large for the caches. glibc would see only the part, and
 * read each line of the target before writing it. */
void lt_copy_non_temporal(void *to, const void *from, size_t size);
