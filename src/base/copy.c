/* Implements lt_copy_non_temporal with SSE2's streaming stores, a cache line at a time. Other
 * processors use memcpy. */
#include "base/copy.h"

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

void lt_copy_non_temporal(void *to, const void *from, size_t size) {
  size_t at = 0;
#if defined(__x86_64__)
  enum { LINE = 64, PER_LINE = LINE / sizeof(__m128i) };
  at = lt_min(-(uintptr_t)to % LINE, size);
  memcpy(to, from, at);
  for (; size - at >= LINE; at += LINE) {
    __m128i *target = (__m128i *)((char *)to + at);
    const __m128i_u *source = (const __m128i_u *)((const char *)from + at);
    __m128i line[PER_LINE];
    for (size_t i = 0; i < PER_LINE; i++)
      line[i] = _mm_loadu_si128(source + i);
    for (size_t i = 0; i < PER_LINE; i++)
      _mm_stream_si128(target + i, line[i]);
  }
  _mm_sfence();
#endif
  memcpy((char *)to + at, (const char *)from + at, size - at);
}
