/* Assertions about images. Those that copy the bytes put them right before an unreadable page. */
#pragma once
#include "image/symbols.h"
#include "image/synthetic.h"
#include "support/cases.h"

void assert_error(lt_status error, enum lt_error_code code, const char *part);

/* Returns the names of the images with ", " between them, or "refused: " and the cause. The text is
 * valid until the next call. */
const char *describe(const void *bytes, size_t size);
const char *describe_blob(struct blob blob);

#define assert_holds(blob, names) assert_string_equal(describe_blob(blob), names)
#define assert_refused(blob, cause)                \
  do {                                             \
    const char *description = describe_blob(blob); \
    assert_contains(description, "refused: ");     \
    assert_contains(description, cause);           \
  } while (0)

/* The bytes must hold exactly one image, which borrows them. */
struct lt_image parse_one(const void *bytes, size_t size);

/* How many images the bytes hold; 0 if they are refused. */
size_t count_images(const void *bytes, size_t size);

void assert_prefixes_refused(const void *bytes, size_t size);

/* Changes a few bytes at a time, the same ones on every run. Each result must be refused as an
 * invalid binary, or else yield images and symbols that lie within their bytes. */
void assert_survives_corruption(const void *bytes, size_t size);

/* Runs assert_prefixes_refused and assert_survives_corruption. */
void assert_robust(struct blob blob);

/* Checks for `kernel`, `counter` and `zeros`. */
void assert_usual_symbols(const struct lt_image *image);

/* Skips the test if the library is not installed. */
void need_library(const char *soname);
