/* Reads a device image from a file. */
#pragma once
#include "timing.h"

/* The result is valid until the next call. */
static inline const void *read_image(const char *path, size_t *size) {
  static _Alignas(16) char image[1 << 20];
  FILE *file = fopen(path, "rb");
  require(file, "cannot open the image");
  *size = fread(image, 1, sizeof image, file);
  require(feof(file), "cannot read the image");
  fclose(file);
  return image;
}
