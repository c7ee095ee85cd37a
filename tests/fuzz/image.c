/* Fuzzes every step that an image goes through before a driver gets it: parsing, ranking, unpacking
 * and reading its symbols. */
#include "fuzz/fuzz.h"
#include "image/symbols.h"

static void check_symbols(const struct lt_image *image) {
  struct lt_symbols symbols = {0};
  if (fuzz_refused(lt_symbols_read(image, &symbols), LT_ERR_INVALID_BINARY))
    return;
  for (size_t i = 0; i < symbols.count; i++) {
    const struct lt_image_symbol *symbol = &symbols.all[i];
    FUZZ_ASSERT(fuzz_is_inside(symbol->name, strlen(symbol->name) + 1, image->bytes, image->size));
    FUZZ_ASSERT(!symbol->initial ||
                fuzz_is_inside(symbol->initial, symbol->size, image->bytes, image->size));
    FUZZ_ASSERT(lt_symbols_find(&symbols, symbol->name) == symbol);
  }
  lt_symbols_free(&symbols);
}

static void check_fit(const struct lt_image *image) {
  static const char *const devices[] = {"x86_64", "sm_90", "sm_103", "gfx90a:sramecc+:xnack-",
                                        "gfx1100"};
  for (size_t i = 0; i < LT_COUNT(devices); i++) {
    struct lt_target device;
    struct lt_text why = {0};
    FUZZ_ASSERT(lt_target_parse(devices[i], &device));
    bool fits = lt_image_fit(image, &device, &why) != LT_FIT_NONE;
    FUZZ_ASSERT(fits ? image->target.family == device.family : why.length > 0);
    lt_text_free(&why);
  }
}

static void check_unpacked(const struct lt_image *image) {
  struct lt_image plain;
  if (fuzz_refused(lt_image_unpack(image, &plain), LT_ERR_INVALID_BINARY)) {
    FUZZ_ASSERT(image->compression != LT_COMPRESSION_NONE);
    return;
  }
  FUZZ_ASSERT(plain.bytes[plain.size] == 0 && plain.format == image->format);
  check_symbols(&plain);
  if (plain.format == LT_FORMAT_ELF && plain.target.family == LT_FAMILY_CPU) {
    FUZZ_ASSERT(!lt_image_bind_import(&plain, &(struct lt_import){"absent", abort}));
    check_symbols(&plain);
  }
  free((void *)plain.bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct lt_bundle bundle;
  if (fuzz_refused(lt_bundle_parse(data, size, &bundle), LT_ERR_INVALID_BINARY))
    return 0;
  FUZZ_ASSERT(bundle.count > 0 && !(lt_bundle_families(&bundle) & 1U << LT_FAMILY_UNKNOWN));
  for (size_t i = 0; i < bundle.count; i++) {
    const struct lt_image *image = &bundle.images[i];
    FUZZ_ASSERT(fuzz_is_inside(image->bytes, image->size, data, size));
    FUZZ_ASSERT(lt_image_name(image).text[0]);
    check_fit(image);
    check_unpacked(image);
  }
  lt_bundle_free(&bundle);
  return 0;
}
