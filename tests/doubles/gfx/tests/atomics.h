/* Defines atomic operations whose outcome does not depend on their order, for the GPU and the
 * host. */
#pragma once
#include <stdint.h>

enum { FIRST_REAL = 20, ATOMIC_WORDS = 22 };

#ifdef __AMDGPU__
#define FETCH(name, place, value) __atomic_fetch_##name(place, value, __ATOMIC_RELAXED)
#else
#define FETCH(name, place, value) (*(place) = HOST_##name(*(place), value))
#define HOST_add(a, b) ((a) + (b))
#define HOST_sub(a, b) ((a) - (b))
#define HOST_and(a, b) ((a) & (b))
#define HOST_or(a, b) ((a) | (b))
#define HOST_xor(a, b) ((a) ^ (b))
#define HOST_min(a, b) ((a) < (b) ? (a) : (b))
#define HOST_max(a, b) ((a) > (b) ? (a) : (b))
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): types and attributes cannot have them. */
#define AT(T, words, index, space) ((space T *)&(words)[index])

#define INTEGER_ATOMICS(U, I, words, first, x, space)                      \
  FETCH(add, AT(U, words, first, space), (U)(x));                          \
  FETCH(sub, AT(U, words, first + 1, space), (U)(x));                      \
  FETCH(and, AT(U, words, first + 2, space), (U) ~(1ull << (x) % 23 * 2)); \
  FETCH(or, AT(U, words, first + 3, space), (U)(1ull << (x) % 23 * 2));    \
  FETCH(xor, AT(U, words, first + 4, space), (U)(x));                      \
  FETCH(min, AT(U, words, first + 5, space), (U)(x));                      \
  FETCH(max, AT(U, words, first + 6, space), (U)(x));                      \
  FETCH(min, AT(I, words, first + 7, space), (I)(x));                      \
  FETCH(max, AT(I, words, first + 8, space), (I)(x))

/* The words from FIRST_REAL on must start as zero. Narrow types need compare-and-swap. */
#define APPLY_ATOMICS(words, x, space)                                          \
  do {                                                                          \
    INTEGER_ATOMICS(uint32_t, int32_t, words, 0, x, space);                     \
    INTEGER_ATOMICS(uint64_t, int64_t, words, 9, x, space);                     \
    FETCH(add, AT(uint8_t, words, 18, space) + (x) % 8, (uint8_t)(x));          \
    FETCH(max, AT(int16_t, words, 19, space) + (x) % 4, (int16_t)(x));          \
    FETCH(add, AT(float, words, FIRST_REAL, space), (float)((x) % 99));         \
    FETCH(add, AT(double, words, FIRST_REAL + 1, space), (double)((x) % 9999)); \
  } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */
