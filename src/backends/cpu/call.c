/* Calls a function whose number of parameters is known only at run time. On x86-64 and AArch64 the
 * caller pops the arguments, so a function can be passed more than it takes, and four fixed counts
 * serve every function. */
#include "backends/cpu/internal.h"

#include <string.h>

#define TYPES_4 uint64_t, uint64_t, uint64_t, uint64_t
#define TYPES_16 TYPES_4, TYPES_4, TYPES_4, TYPES_4
#define TYPES_64 TYPES_16, TYPES_16, TYPES_16, TYPES_16
#define TYPES_256 TYPES_64, TYPES_64, TYPES_64, TYPES_64
#define TYPES_1024 TYPES_256, TYPES_256, TYPES_256, TYPES_256

#define WORDS_4(at) words[at], words[(at) + 1], words[(at) + 2], words[(at) + 3]
#define WORDS_16(at) WORDS_4(at), WORDS_4((at) + 4), WORDS_4((at) + 8), WORDS_4((at) + 12)
#define WORDS_64(at) WORDS_16(at), WORDS_16((at) + 16), WORDS_16((at) + 32), WORDS_16((at) + 48)
#define WORDS_256(at) WORDS_64(at), WORDS_64((at) + 64), WORDS_64((at) + 128), WORDS_64((at) + 192)
#define WORDS_1024(at) \
  WORDS_256(at), WORDS_256((at) + 256), WORDS_256((at) + 512), WORDS_256((at) + 768)

/* These are kept out of line so that a short call does not pay for a long one's stack. Reading the
 * words through a pointer that the optimiser cannot see through makes the code a quarter of the
 * size. */
#define DEFINE_CALL(count)                                                                  \
  __attribute__((noinline)) static void call_##count(void *function, const void *arguments, \
                                                     size_t size) {                         \
    uint64_t padded[count] = {0};                                                           \
    if (size)                                                                               \
      memcpy(padded, arguments, size);                                                      \
    const uint64_t *volatile hidden = padded, *words = hidden;                              \
    ((void (*)(TYPES_##count))function)(WORDS_##count(0));                                  \
  }

DEFINE_CALL(4)
DEFINE_CALL(16)
DEFINE_CALL(64)
DEFINE_CALL(1024)

lt_status lt_cpu_call(void *function, const void *arguments, size_t size) {
  size_t count = lt_divide_up(size, sizeof(uint64_t));
  if (count <= 4)
    call_4(function, arguments, size);
  else if (count <= 16)
    call_16(function, arguments, size);
  else if (count <= 64)
    call_64(function, arguments, size);
  else if (count <= 1024)
    call_1024(function, arguments, size);
  else
    return lt_fail(LT_ERR_UNSUPPORTED, "it has %zu parameters, and the most is 1024", count);
  return NULL;
}
