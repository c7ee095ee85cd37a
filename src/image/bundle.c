/* Gathers the images of a file into a bundle, opening containers (fatbins and offload wrappers)
 * inside one another. */
#include "image/internal.h"

#include <stdlib.h>

lt_status lt_collector_parse(struct lt_collector *collector, struct lt_bytes bytes,
                             const struct lt_target *label) {
  bool is_fatbin = lt_bytes_start_with(bytes, LT_MAGIC_FATBIN);
  if (!is_fatbin && !lt_bytes_start_with(bytes, LT_MAGIC_WRAPPER)) {
    if (collector->visit_code)
      return collector->visit_code(collector, bytes, label);
    struct lt_image image = {0};
    LT_TRY(lt_image_parse(bytes, label, &image));
    return lt_collector_add(collector, &image);
  }
  if (collector->depth == LT_MAX_NESTING)
    return LT_MALFORMED("containers are nested more than %d deep, which is the limit",
                        LT_MAX_NESTING);
  collector->depth++;
  lt_status error = is_fatbin ? lt_fatbin_parse(collector, bytes)
                              : lt_wrapper_parse(collector, bytes, lt_collector_parse);
  collector->depth--;
  return error;
}

static lt_status fail_without_code(const struct lt_collector *collector) {
  if (collector->first_skipped.text[0])
    return LT_MALFORMED("the image holds no code that Lighter can run, only %s",
                        collector->first_skipped.text);
  return LT_MALFORMED("the image is a container with no members");
}

lt_status lt_bundle_parse(const void *bytes, size_t size, struct lt_bundle *out) {
  if (!bytes || size == 0)
    return LT_MALFORMED("the image is empty");
  LT_TRY(lt_image_check_size(size));
  struct lt_collector collector = {0};
  lt_status error = lt_collector_parse(&collector, (struct lt_bytes){bytes, size}, NULL);
  if (!error && collector.bundle.count == 0)
    error = fail_without_code(&collector);
  if (error)
    lt_bundle_free(&collector.bundle);
  else
    *out = collector.bundle;
  return error;
}

void lt_bundle_free(struct lt_bundle *bundle) {
  free(bundle->images);
  *bundle = (struct lt_bundle){0};
}

unsigned lt_bundle_families(const struct lt_bundle *bundle) {
  unsigned families = 0;
  for (size_t i = 0; i < bundle->count; i++)
    families |= 1U << bundle->images[i].target.family;
  return families;
}
