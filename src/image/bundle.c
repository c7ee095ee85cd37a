/* Tells the formats apart, and gathers the images of a file. */
#include "image/internal.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"

static lt_status fail_unknown(struct lt_bytes bytes) {
  enum { SHOWN = 8 };
  if (bytes.size == 0)
    return LT_MALFORMED("the image is empty");
  if (lt_bytes_start_with(bytes, LT_MAGIC_FATBIN_HANDLE))
    return LT_MALFORMED("the image is the CUDA runtime's handle (0x466243b1), which only points to "
                        "a fatbin; pass the fatbin itself");
  char start[SHOWN * 3 + 1];
  for (size_t i = 0; i < lt_min(bytes.size, SHOWN); i++)
    snprintf(start + i * 3, sizeof start - i * 3, " %02x", bytes.data[i]);
  return LT_MALFORMED("the image, of size %zu, starts with%s and is in no known format; accepted "
                      "are ELF (x86-64, AArch64, cubin, AMDGPU), fatbin, PTX, LLVM's offload "
                      "wrapper and LLVM bitcode",
                      bytes.size, start);
}

lt_status lt_image_check_size(size_t size) {
  if (size > LT_MAX_IMAGE_SIZE)
    return LT_MALFORMED("the image has %zu bytes, and the limit is %zu", size, LT_MAX_IMAGE_SIZE);
  return NULL;
}

lt_status lt_image_parse(struct lt_bytes bytes, const struct lt_target *label,
                         struct lt_image *out) {
  if (lt_bytes_start_with(bytes, LT_MAGIC_ELF))
    return lt_elf_parse(bytes, out);
  if (lt_bytes_start_with(bytes, LT_MAGIC_BITCODE) ||
      lt_bytes_start_with(bytes, LT_MAGIC_WRAPPED_BITCODE))
    return lt_bitcode_parse(bytes, label, out);
  if (lt_ptx_recognize(bytes))
    return lt_ptx_parse(bytes, out);
  return fail_unknown(bytes);
}

lt_status lt_collector_add(struct lt_collector *collector, const struct lt_image *image) {
  collector->unpacked_size += image->unpacked_size;
  if (collector->unpacked_size > LT_MAX_IMAGE_SIZE)
    return LT_MALFORMED("the members unpack to more than %zu bytes, which is the limit",
                        LT_MAX_IMAGE_SIZE);
  struct lt_bundle *bundle = &collector->bundle;
  struct lt_image *images = lt_make_room(bundle->images, bundle->count, sizeof *images);
  if (!images)
    return &lt_no_host_memory;
  bundle->images = images;
  bundle->images[bundle->count++] = *image;
  return NULL;
}

lt_status lt_collector_count(struct lt_collector *collector) {
  if (++collector->members > LT_MAX_MEMBERS)
    return LT_MALFORMED("the image has more than %d members, which is the limit", LT_MAX_MEMBERS);
  return NULL;
}

void lt_collector_pass_over(struct lt_collector *collector, const char *format, ...) {
  if (collector->passed_over.text[0])
    return;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(collector->passed_over.text, sizeof collector->passed_over.text, format, arguments);
  va_end(arguments);
}

lt_status lt_collector_parse(struct lt_collector *collector, struct lt_bytes bytes,
                             const struct lt_target *label) {
  bool is_fatbin = lt_bytes_start_with(bytes, LT_MAGIC_FATBIN);
  if (!is_fatbin && !lt_bytes_start_with(bytes, LT_MAGIC_WRAPPER)) {
    if (collector->take)
      return collector->take(collector, bytes, label);
    struct lt_image image = {0};
    LT_TRY(lt_image_parse(bytes, label, &image));
    return lt_collector_add(collector, &image);
  }
  if (collector->depth == LT_MAX_NESTING)
    return LT_MALFORMED("containers are nested more than %d deep, which is the limit",
                        LT_MAX_NESTING);
  collector->depth++;
  lt_status error =
      is_fatbin ? lt_fatbin_parse(collector, bytes) : lt_wrapper_parse(collector, bytes);
  collector->depth--;
  return error;
}

static lt_status fail_without_code(const struct lt_collector *collector) {
  if (collector->passed_over.text[0])
    return LT_MALFORMED("the image holds no code that Lighter can run, only %s",
                        collector->passed_over.text);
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
