/* Declares the utilities that all of the simulator uses: fatal errors, the log, and allocation that
 * aborts when it fails. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* Fills memory that the caller has not written yet. */
enum { POISON = 0xA5 };

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Prints the message and aborts. This is for misuse that the real driver leaves undefined, and for
 * anything that is not modelled. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Appends one line to the file that CUDA_DOUBLE_LOG named when log_configure last ran. */
void log_event(const char *format, ...) __attribute__((format(printf, 1, 2)));
void log_configure(void);

void *must_allocate(size_t size); /* Zeroed. */
void *must_resize(void *memory, size_t size);

uint64_t nanoseconds_now(void);

static inline uint64_t round_up(uint64_t value, uint64_t unit) {
  return (value + unit - 1) / unit * unit;
}
