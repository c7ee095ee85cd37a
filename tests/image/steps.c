/* Counts steps through the compiler's coverage callback, and through wrappers of string functions.
 */
#include "image/steps.h"

#include <stddef.h>

uint64_t steps;

void __sanitizer_cov_trace_pc(void) { steps++; }

/* The linker puts these in the place of the C library's. */

size_t __real_strnlen(const char *text, size_t most);
void *__real_memmem(const void *whole, size_t size, const void *part, size_t part_size);

size_t __wrap_strnlen(const char *text, size_t most) {
  size_t length = __real_strnlen(text, most);
  steps += length;
  return length;
}

size_t __wrap_strlen(const char *text) { return __wrap_strnlen(text, PTRDIFF_MAX); }

int __wrap_strcmp(const char *left, const char *right) {
  for (; *left && *left == *right; left++, right++)
    steps++;
  return (unsigned char)*left - (unsigned char)*right;
}

void *__wrap_memmem(const void *whole, size_t size, const void *part, size_t part_size) {
  steps += size;
  return __real_memmem(whole, size, part, part_size);
}
