/* Reaches AddressSanitizer through weak symbols, and memcheck through client requests. */
#include "base/memory_checker.h"

#include <stdatomic.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier) */
#define IN_ASAN __attribute__((weak, visibility("default")))
IN_ASAN void __asan_poison_memory_region(const volatile void *begin, size_t size);
IN_ASAN void __asan_unpoison_memory_region(const volatile void *begin, size_t size);
IN_ASAN void __asan_report_store1(void *address);
/* NOLINTEND(bugprone-reserved-identifier) */

enum { ASAN_WORD = 8, PADDING_PATTERN = 0xb7 };
enum { MEMCHECK_NO_ACCESS = 'M' << 24 | 'C' << 16, MEMCHECK_DEFINED = MEMCHECK_NO_ACCESS + 2 };

/* valgrind recognises these instructions, which otherwise do nothing. Returns whether memcheck has
 * taken the request. */
static bool ask_memcheck(uintptr_t request, const void *begin, size_t size) {
  const uintptr_t words[6] = {request, (uintptr_t)begin, size};
#if defined __x86_64__
  uintptr_t answer = 0;
  __asm__ volatile("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi;"
                   "xchgq %%rbx, %%rbx"
                   : "+d"(answer)
                   : "a"(words)
                   : "cc", "memory");
#elif defined __aarch64__
  register uintptr_t answer __asm__("x3") = 0;
  register const uintptr_t *address __asm__("x4") = words;
  __asm__ volatile("ror x12, x12, #3; ror x12, x12, #13; ror x12, x12, #51; ror x12, x12, #61;"
                   "orr x10, x10, x10"
                   : "+r"(answer)
                   : "r"(address)
                   : "cc", "memory");
#else
  uintptr_t answer = 0;
  (void)words;
#endif
  return answer != 0;
}

bool lt_memory_checker_is_on(void) {
#ifndef __SANITIZE_ADDRESS__
  if (__asan_poison_memory_region)
    return true;
#endif
  static atomic_int has_memcheck = -1; /* asked once, since valgrind's other tools may complain */
  if (has_memcheck < 0)
    has_memcheck = ask_memcheck(MEMCHECK_DEFINED, NULL, 0);
  return has_memcheck;
}

void lt_memory_checker_poison(const void *begin, size_t size) {
  if (__asan_poison_memory_region)
    __asan_poison_memory_region(begin, size);
  else
    ask_memcheck(MEMCHECK_NO_ACCESS, begin, size);
}

void lt_memory_checker_unpoison(const void *begin, size_t size) {
  if (__asan_unpoison_memory_region)
    __asan_unpoison_memory_region(begin, size);
  else
    ask_memcheck(MEMCHECK_DEFINED, begin, size);
}

/* How many bytes at the start of the padding the tool can watch. */
static size_t watched_part(size_t size) {
  return __asan_report_store1 ? size - size % ASAN_WORD : size;
}

void lt_memory_checker_poison_padding(char *begin, size_t size) {
  size_t watched = watched_part(size);
  memset(begin + watched, PADDING_PATTERN, size - watched);
  lt_memory_checker_poison(begin, watched);
}

void lt_memory_checker_verify_padding(char *begin, size_t size) {
  size_t watched = watched_part(size);
  for (size_t at = size; at-- > watched;)
    if ((unsigned char)begin[at] != PADDING_PATTERN) {
      lt_memory_checker_poison(begin + watched, ASAN_WORD); /* the report reads the cause here */
      __asan_report_store1(begin + at);
      return;
    }
}
