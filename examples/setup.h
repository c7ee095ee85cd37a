/* The first steps of each example's host program: load an image on a device that can run it. */
#pragma once
#include <offload/OffloadExt.h>
#include <stdio.h>
#include <stdlib.h>

static inline void check(ol_result_t error) {
  if (error) {
    fprintf(stderr, "%s\n", error->Details);
    exit(1);
  }
}

struct setup {
  ol_device_handle_t device;
  ol_program_handle_t program;
  char label[32]; /* such as "cuda:0" */
};

static inline bool take_first(ol_device_handle_t device, void *setup) {
  ((struct setup *)setup)->device = device;
  return false;
}

static inline void *read_file(const char *path, size_t *size) {
  FILE *file = fopen(path, "rb");
  long length = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
  void *bytes = length > 0 && fseek(file, 0, SEEK_SET) == 0 ? malloc((size_t)length) : NULL;
  if (!bytes || fread(bytes, (size_t)length, 1, file) != 1) {
    fprintf(stderr, "cannot read %s\n", path);
    exit(1);
  }
  fclose(file);
  *size = (size_t)length;
  return bytes;
}

/* Starts only the drivers that the image has code for. */
static inline struct setup set_up(const char *image_path) {
  struct setup setup = {0};
  size_t size;
  void *image = read_file(image_path, &size);
  check(olInit());
  check(olxIterateCompatibleDevices(image, size, take_first, &setup));
  if (!setup.device) {
    fprintf(stderr, "no device here can run %s\n", image_path);
    exit(1);
  }
  check(olxGetDeviceInfo(setup.device, OLX_DEVICE_INFO_LABEL, sizeof setup.label, setup.label));
  check(olCreateProgram(setup.device, image, size, &setup.program));
  free(image);
  return setup;
}

static inline ol_symbol_handle_t find_kernel(const struct setup *setup, const char *name) {
  ol_symbol_handle_t kernel;
  check(olGetSymbol(setup->program, name, OL_SYMBOL_KIND_KERNEL, &kernel));
  return kernel;
}

/* Allocates managed memory, which both the host and the device can use. */
static inline float *allocate_floats(const struct setup *setup, size_t count) {
  void *memory;
  check(olMemAlloc(setup->device, OL_ALLOC_TYPE_MANAGED, count * sizeof(float), &memory));
  return memory;
}
