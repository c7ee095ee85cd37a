/* Copies an image for a driver, decompressing it with a library that is opened on demand. */
#include "image/internal.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "base/library.h"

struct library {
  const char *soname, *package;
};

static const struct library zstd = {"libzstd.so.1", "libzstd1"}, lz4 = {"liblz4.so.1", "liblz4-1"};

/* The loader remembers an open library, so nothing is cached here and nothing needs a lock.
 * `function` points to a function pointer. */
static lt_status find_function(const struct library *library, const char *name, void *function) {
  void *handle;
  lt_status error = lt_library_open(library->soname, &handle);
  if (error && error->code != LT_ERR_NOT_FOUND)
    return error;
  void *address = error ? NULL : dlsym(handle, name);
  if (!address)
    return lt_fail(LT_ERR_HOST_TOOL_NOT_FOUND, "it needs %s (Debian's package %s): %s",
                   library->soname, library->package, error ? error->text : dlerror());
  memcpy(function, (const void *)&address, sizeof address);
  return NULL;
}

void lt_image_open_decompressors(void) {
  void *handle;
  lt_library_open(zstd.soname, &handle);
  lt_library_open(lz4.soname, &handle);
}

static lt_status decompress_zstd(const struct lt_image *image, void *buffer, size_t *size_out) {
  size_t (*decompress)(void *, size_t, const void *, size_t) = NULL;
  const char *(*error_name)(size_t) = NULL;
  LT_TRY(find_function(&zstd, "ZSTD_decompress", (void *)&decompress));
  LT_TRY(find_function(&zstd, "ZSTD_getErrorName", (void *)&error_name));
  size_t size = decompress(buffer, image->unpacked_size, image->bytes, image->size);
  /* Errors are small negative numbers. */
  if (size > image->unpacked_size)
    return LT_MALFORMED("its zstd data is corrupt: %s", error_name(size));
  *size_out = size;
  return NULL;
}

static lt_status decompress_lz4(const struct lt_image *image, void *buffer, size_t *size_out) {
  int (*decompress)(const void *, void *, int, int) = NULL;
  LT_TRY(find_function(&lz4, "LZ4_decompress_safe", (void *)&decompress));
  int size = decompress(image->bytes, buffer, (int)image->size, (int)image->unpacked_size);
  if (size < 0)
    return LT_MALFORMED("its LZ4 data is corrupt");
  *size_out = (size_t)size;
  return NULL;
}

static lt_status decompress_member(const struct lt_image *image, unsigned char *buffer,
                                   struct lt_image *out) {
  size_t size = 0;
  switch (image->compression) {
  case LT_COMPRESSION_ZSTD:
    LT_TRY(decompress_zstd(image, buffer, &size));
    break;
  case LT_COMPRESSION_LZ4:
    LT_TRY(decompress_lz4(image, buffer, &size));
    break;
  case LT_COMPRESSION_NONE:
    break;
  }
  if (size != image->unpacked_size)
    return LT_MALFORMED("its header says %zu bytes, but it holds %zu", image->unpacked_size, size);
  return lt_fatbin_check_member(image, (struct lt_bytes){buffer, size}, out);
}

lt_status lt_image_unpack(const struct lt_image *image, struct lt_image *out) {
  unsigned char *buffer = malloc(image->unpacked_size + 1);
  if (!buffer)
    return &lt_no_host_memory;
  struct lt_image plain = *image;
  if (image->compression != LT_COMPRESSION_NONE) {
    lt_status error = decompress_member(image, buffer, &plain);
    if (error) {
      free(buffer);
      return lt_error_wrap(error, "cannot unpack the compressed %s", lt_image_name(image).text);
    }
  }
  /* Decompressed code is already in place, unless it follows a byte-order mark. */
  if (plain.bytes != buffer)
    memmove(buffer, plain.bytes, plain.size);
  buffer[plain.size] = 0;
  plain.bytes = buffer;
  *out = plain;
  return NULL;
}
