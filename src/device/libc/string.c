/* Implements for GPUs the functions of <string.h> that the compiler does not expand by itself. */
#include <gpuintrin.h>

#include "device/gpu.h"

/* For AMD, clang emits calls of these three. The builtins here become loops, never calls. */
LT_WEAK void *memcpy(void *to, const void *from, size_t size) {
  return __builtin_memcpy(to, from, size);
}
LT_WEAK void *memmove(void *to, const void *from, size_t size) {
  return __builtin_memmove(to, from, size);
}
LT_WEAK void *memset(void *to, int value, size_t size) { return __builtin_memset(to, value, size); }

/* Without no_builtin, the optimiser would turn each loop into a call of the function itself. */
#define NO_BUILTIN LT_WEAK __attribute__((no_builtin))

NO_BUILTIN size_t strlen(const char *text) {
  size_t length = 0;
  while (text[length])
    length++;
  return length;
}

NO_BUILTIN int memcmp(const void *left, const void *right, size_t size) {
  for (const unsigned char *a = left, *b = right; size--; a++, b++)
    if (*a != *b)
      return *a - *b;
  return 0;
}

NO_BUILTIN int strncmp(const char *left, const char *right, size_t size) {
  for (; size--; left++, right++)
    if (*left != *right || !*left)
      return (unsigned char)*left - (unsigned char)*right;
  return 0;
}

NO_BUILTIN int strcmp(const char *left, const char *right) {
  return strncmp(left, right, SIZE_MAX);
}

NO_BUILTIN char *strcpy(char *to, const char *from) {
  return __builtin_memcpy(to, from, strlen(from) + 1);
}
