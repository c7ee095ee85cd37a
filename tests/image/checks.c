/* Implements the assertions of checks.h. Bytes are parsed right before an unreadable page, so that
 * reading past their end crashes the test. */
#include "image/checks.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "support/random.h"

/* The copy ends at the guard, so its alignment varies with its size. Valid until the next call. */
static unsigned char *place(const void *bytes, size_t size) {
  static const size_t room = 16 * LT_MIB, guard_size = LT_MIB;
  static unsigned char *area;
  if (!area) {
    area = mmap(NULL, room + guard_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(area, MAP_FAILED);
    assert_int_equal(mprotect(area, room, PROT_READ | PROT_WRITE), 0);
  }
  assert_true(size <= room);
  return memcpy(area + room - size, bytes, size);
}

void assert_error(lt_status error, enum lt_error_code code, const char *part) {
  assert_contains(error ? error->text : NULL, part);
  assert_int_equal(error ? error->code : 0, code);
}

const char *describe(const void *bytes, size_t size) {
  static struct lt_text text;
  lt_text_free(&text);
  struct lt_bundle bundle = {0};
  lt_status error = lt_bundle_parse(place(bytes, size), size, &bundle);
  if (error) {
    assert_int_equal(error->code, LT_ERR_INVALID_BINARY);
    assert_null(bundle.images);
    lt_text_add(&text, "refused: %s", error->text);
    return lt_text_get(&text);
  }
  for (size_t i = 0; i < bundle.count; i++) {
    const struct lt_image *image = &bundle.images[i];
    static const char *const packing[] = {
        [LT_COMPRESSION_NONE] = "", [LT_COMPRESSION_LZ4] = " LZ4", [LT_COMPRESSION_ZSTD] = " zstd"};
    lt_text_add(&text, "%s%s%s", i ? ", " : "", lt_image_name(image).text,
                packing[image->compression]);
  }
  lt_bundle_free(&bundle);
  return lt_text_get(&text);
}

const char *describe_blob(struct blob blob) { return describe(blob.data, blob.size); }

struct lt_image parse_one(const void *bytes, size_t size) {
  struct lt_bundle bundle = {0};
  assert_ok(lt_bundle_parse(bytes, size, &bundle));
  assert_int_equal(bundle.count, 1);
  struct lt_image image = bundle.count ? bundle.images[0] : (struct lt_image){0};
  lt_bundle_free(&bundle);
  return image;
}

size_t count_images(const void *bytes, size_t size) {
  struct lt_bundle bundle = {0};
  lt_status error = lt_bundle_parse(place(bytes, size), size, &bundle);
  assert_true(error ? error->code == LT_ERR_INVALID_BINARY : bundle.count > 0);
  size_t count = bundle.count;
  lt_bundle_free(&bundle);
  return count;
}

void assert_prefixes_refused(const void *bytes, size_t size) {
  assert_true(count_images(bytes, size) > 0);
  for (size_t length = 0; length < size; length++)
    if (count_images(bytes, length) > 0)
      fail_msg("the first %zu of %zu bytes were accepted", length, size);
}

static void assert_inside(const void *part, size_t part_size, const void *whole, size_t size) {
  size_t offset = (uintptr_t)part - (uintptr_t)whole;
  assert_true(offset <= size && part_size <= size - offset);
}

static void check_symbols(const struct lt_image *image) {
  struct lt_symbols symbols = {0};
  assert_ok(lt_symbols_read(image, &symbols));
  for (size_t i = 0; i < symbols.count; i++) {
    const struct lt_image_symbol *symbol = &symbols.all[i];
    assert_inside(symbol->name, strlen(symbol->name) + 1, image->bytes, image->size);
    if (symbol->initial)
      assert_inside(symbol->initial, symbol->size, image->bytes, image->size);
    assert_ptr_equal(lt_symbols_find(&symbols, symbol->name), symbol);
  }
  lt_symbols_free(&symbols);
}

static void check_image(const struct lt_image *image) {
  if (image->compression == LT_COMPRESSION_NONE)
    check_symbols(image);
  struct lt_image plain = {0};
  lt_status error = lt_image_unpack(image, &plain);
  if (error) {
    assert_int_not_equal(image->compression, LT_COMPRESSION_NONE);
    assert_true(error->code == LT_ERR_INVALID_BINARY || error->code == LT_ERR_HOST_TOOL_NOT_FOUND);
    return;
  }
  check_symbols(&plain);
  free((void *)plain.bytes);
}

/* Extreme values in whole fields find overflows that single random bytes rarely do. */
static void corrupt(unsigned char *bytes, size_t size, uint64_t *seed) {
  const uint64_t values[] = {
      0, 1, size, size - 1, UINT64_MAX, UINT64_MAX - 7, test_random(seed, UINT32_MAX)};
  uint64_t value = values[test_random(seed, LT_COUNT(values))];
  size_t width = (size_t)1 << test_random(seed, 4);
  size_t at = test_random(seed, (uint32_t)size) / width * width;
  memcpy(bytes + at, &value, lt_min(width, size - at));
}

void assert_survives_corruption(const void *bytes, size_t size) {
  uint64_t seed = 1;
  size_t refused = 0;
  for (unsigned round = 0; round < 4000; round++) {
    unsigned char *copy = place(bytes, size);
    for (unsigned i = 0; i <= round % 4; i++)
      corrupt(copy, size, &seed);
    struct lt_bundle bundle = {0};
    lt_status error = lt_bundle_parse(copy, size, &bundle);
    if (error) {
      assert_int_equal(error->code, LT_ERR_INVALID_BINARY);
      refused++;
    }
    for (size_t i = 0; i < bundle.count; i++) {
      assert_inside(bundle.images[i].bytes, bundle.images[i].size, copy, size);
      check_image(&bundle.images[i]);
    }
    lt_bundle_free(&bundle);
  }
  assert_true(refused > 0);
}

void assert_robust(struct blob blob) {
  assert_prefixes_refused(blob.data, blob.size);
  assert_survives_corruption(blob.data, blob.size);
}

void assert_usual_symbols(const struct lt_image *image) {
  struct lt_symbols symbols = {0};
  assert_ok(lt_symbols_read(image, &symbols));
  const struct lt_image_symbol *kernel = lt_symbols_find(&symbols, "kernel");
  const struct lt_image_symbol *counter = lt_symbols_find(&symbols, "counter");
  const struct lt_image_symbol *zeros = lt_symbols_find(&symbols, "zeros");
  static const uint32_t seven = 7;
  assert_true(kernel && kernel->is_function);
  assert_true(counter && !counter->is_function && counter->size == sizeof seven);
  assert_true(counter && counter->initial && memcmp(counter->initial, &seven, sizeof seven) == 0);
  assert_true(zeros && zeros->size == SHARED_BSS && !zeros->initial);
  assert_null(lt_symbols_find(&symbols, "absent"));
  assert_null(lt_symbols_find(&symbols, ""));
  lt_symbols_free(&symbols);
}

void need_library(const char *soname) {
  if (dlopen(soname, RTLD_NOW))
    return;
  print_message("skipped: %s is not installed\n", soname);
  skip();
}
