/* Implements the part of <stdio.h> that a GPU has: printf, puts and putchar. NVIDIA's go through
 * the driver, and AMD's through Lighter's output service. */
#include <gpuintrin.h>

#include "device/services/services.h"

#ifdef __NVPTX__

/* clang turns printf into a call of this driver function. puts and putchar use it too, so that all
 * output stays in order. */
int driver_print(const char *format, const void *values) __asm__("vprintf");

LT_WEAK int puts(const char *text) { return driver_print("%s\n", (const void *)&text); }
LT_WEAK int putchar(int letter) { return driver_print("%c", &letter) < 0 ? -1 : letter; }

#else

LT_WEAK int vprintf(const char *format, va_list values) {
  return lt_vprint(format, values) ? 0 : -1;
}

LT_WEAK int printf(const char *format, ...) {
  va_list values;
  va_start(values, format);
  int outcome = lt_vprint(format, values) ? 0 : -1;
  va_end(values);
  return outcome;
}

LT_WEAK int puts(const char *text) { return lt_print("%s\n", text) ? 0 : -1; }
LT_WEAK int putchar(int letter) { return lt_print("%c", letter) ? letter : -1; }

#endif
