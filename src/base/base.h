/* Small macros and arithmetic that every layer uses. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Marks what liblighter exports to the front ends. Everything else is hidden. */
#define LT_API __attribute__((visibility("default")))

#define LT_PRINTF(string, first) __attribute__((format(printf, string, first)))
#define LT_COLD __attribute__((cold))
#define LT_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define LT_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Declares a thread-local variable that is reached without a call into the loader. Keep such
 * variables few and small: in a library that is opened with dlopen, they come out of a reserve that
 * the whole process shares. */
#define LT_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

#define LT_COUNT(array) (sizeof(array) / sizeof *(array))
#define LT_CONTAINER(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))

#define LT_KIB ((size_t)1 << 10)
#define LT_MIB ((size_t)1 << 20)
#define LT_GIB ((size_t)1 << 30)

static inline size_t lt_min(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t lt_max(size_t a, size_t b) { return a > b ? a : b; }

/* `alignment` is a power of two. */
static inline size_t lt_align_up(size_t value, size_t alignment) {
  return (value + alignment - 1) & ~(alignment - 1);
}

static inline size_t lt_divide_up(size_t value, size_t divisor) {
  return value / divisor + (value % divisor != 0);
}
