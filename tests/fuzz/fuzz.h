/* Helpers that the fuzz targets share. A failed assertion aborts, and libFuzzer then keeps the
 * input. */
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define FUZZ_ASSERT(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))

static inline _Noreturn void fuzz_fail(const char *file, int line, const char *condition) {
  fprintf(stderr, "%s:%d: %s is false\n", file, line, condition);
  abort();
}

/* Returns whether there is an error. It must have the expected code, and text that is safe to
 * print. */
static inline bool fuzz_refused(lt_status error, enum lt_error_code code) {
  if (!error)
    return false;
  FUZZ_ASSERT(error->code == code && error->text[0]);
  for (const char *at = error->text; code == LT_ERR_INVALID_BINARY && *at; at++)
    FUZZ_ASSERT((unsigned char)*at >= ' ');
  return true;
}

static inline bool fuzz_is_inside(const void *part, size_t size, const void *whole, size_t total) {
  size_t offset = (uintptr_t)part - (uintptr_t)whole;
  return offset <= total && size <= total - offset;
}

/* Returns the input up to its first NUL, in an allocation of just that size. The caller frees it.
 */
static inline char *fuzz_text(const uint8_t *data, size_t size) {
  char *text = strndup((const char *)data, size);
  FUZZ_ASSERT(text);
  return text;
}
