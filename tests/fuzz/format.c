/* Fuzzes the host's side of printf, by taking the input as what a kernel on an AMD GPU has printed.
 */
#include "omp/program/format.h"
#include "fuzz/fuzz.h"

static ssize_t refuse_long_output(void *written, const char *bytes, size_t size) {
  (void)bytes;
  *(size_t *)written += size;
  return *(size_t *)written < 1 << 16 ? (ssize_t)size : 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  size_t written = 0;
  FILE *to = fopencookie(&written, "w", (cookie_io_functions_t){.write = refuse_long_output});
  FUZZ_ASSERT(to);
  bool is_whole = lt_omp_format_pieces(to, (const char *)data, size);
  FUZZ_ASSERT(!is_whole || size % sizeof(uint64_t) == 0);
  fclose(to);
  return 0;
}
