/* Implements the part of <stdio.h> that a GPU has: printf, vprintf, puts and putchar. They all go
 * through Lighter's output service. NVIDIA's driver has a printf too, but it misreads some
 * conversions, takes only 32 values, and silently drops output. */
#include <gpuintrin.h>

#include "device/libc/printf_length.h"
#include "device/services/services.h"

static void check_format(const char *format) {
  for (const char *at = format; *at;) {
    if (*at != '%') {
      at++;
      continue;
    }
    struct lt_gpu_conversion conversion = lt_gpu_read_conversion(at);
    bool is_supported =
        lt_gpu_is_among(conversion.letter, "diouxX") ||
        (lt_gpu_is_among(conversion.letter, "csp%") && !conversion.is_wide) ||
        (lt_gpu_is_among(conversion.letter, "aAeEfFgG") && conversion.end[-2] != 'L');
    if (!is_supported)
      lt_fail("printf on a GPU does not support the conversion \"%.*s\"",
              (int)(conversion.end - at), at);
    at = conversion.end;
  }
}

/* The passes know from the prefix that this keeps none of its pointers. */
LT_NOINLINE bool __lighter_printf(const char *format, va_list values) {
  check_format(format);
  return lt_vprint(format, values);
}

/* For NVIDIA, clang turns printf into this call. It is always inlined, so that no function is left
 * with the name of the driver's, and so that a length that nobody reads is not computed. */
LT_WEAK LT_ALWAYS_INLINE int vprintf(const char *format, va_list values) {
  return __lighter_printf(format, values) ? __lighter_printf_length(format, values) : -1;
}

LT_WEAK int printf(const char *format, ...) {
  va_list values;
  va_start(values, format);
  int length = __lighter_printf(format, values) ? __lighter_printf_length(format, values) : -1;
  va_end(values);
  return length;
}

LT_WEAK int puts(const char *text) { return lt_print("%s\n", text) ? 0 : -1; }
LT_WEAK int putchar(int letter) { return lt_print("%c", letter) ? (unsigned char)letter : -1; }
