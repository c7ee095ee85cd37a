/* Accumulates the images that the readers of containers find, and enforces the limits on their
 * number and total size. */
#include "image/internal.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/array.h"

lt_status lt_collector_add(struct lt_collector *collector, const struct lt_image *image) {
  collector->unpacked_size += image->unpacked_size;
  if (collector->unpacked_size > LT_MAX_IMAGE_SIZE)
    return LT_MALFORMED("the members unpack to more than %zu bytes, which is the limit",
                        LT_MAX_IMAGE_SIZE);
  struct lt_bundle *bundle = &collector->bundle;
  struct lt_image *images = lt_array_grow(bundle->images, bundle->count, sizeof *images);
  if (!images)
    return &lt_no_host_memory;
  bundle->images = images;
  bundle->images[bundle->count++] = *image;
  return NULL;
}

lt_status lt_collector_count_member(struct lt_collector *collector) {
  if (++collector->members > LT_MAX_MEMBERS)
    return LT_MALFORMED("the image has more than %d members, which is the limit", LT_MAX_MEMBERS);
  return NULL;
}

void lt_collector_skip(struct lt_collector *collector, const char *format, ...) {
  if (collector->first_skipped.text[0])
    return;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(collector->first_skipped.text, sizeof collector->first_skipped.text, format, arguments);
  va_end(arguments);
}
