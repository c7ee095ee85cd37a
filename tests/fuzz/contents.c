/* Fuzzes src/image/contents. It lists the input as `lighter inspect` does, and reads its linkage as
 * `lighter run` does. */
#include "image/contents/contents.h"
#include "fuzz/fuzz.h"

static void check_listed(const struct lt_listed_image *listed, const uint8_t *data, size_t size) {
  const struct lt_image *image = &listed->image;
  FUZZ_ASSERT(listed->defect ? listed->defect[0] : image->target.family != LT_FAMILY_UNKNOWN);
  FUZZ_ASSERT(!image->bytes || fuzz_is_inside(image->bytes, image->size, data, size));
  for (size_t i = 1; i < listed->symbol_count; i++) {
    const struct lt_listed_symbol *first = &listed->symbols[i - 1], *second = first + 1;
    FUZZ_ASSERT(first->kind == second->kind ? strcmp(first->name, second->name) < 0
                                            : first->kind < second->kind);
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct lt_linkage linkage = lt_linkage_read(data, size);
  FUZZ_ASSERT(memchr(linkage.runtime.text, 0, sizeof linkage.runtime.text));
  struct lt_contents contents;
  if (fuzz_refused(lt_contents_read(data, size, &contents), LT_ERR_INVALID_BINARY))
    return 0;
  for (size_t i = 0; i < contents.count; i++) {
    check_listed(&contents.images[i], data, size);
    FUZZ_ASSERT(i == 0 || contents.images[i - 1].part <= contents.images[i].part);
  }
  lt_contents_free(&contents);
  return 0;
}
