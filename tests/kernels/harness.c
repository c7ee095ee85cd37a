/* Implements harness.h: chooses the device, loads the image, and frees each test's memory. */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>

ol_device_handle_t device;
ol_program_handle_t program;

static char image[1 << 24];
static size_t image_size;

static void *allocations[64];
static size_t allocation_count;

static bool take(ol_device_handle_t candidate, void *unused) {
  (void)unused;
  device = candidate;
  return false;
}

bool choose_device(const char *image_path) {
  FILE *file = fopen(image_path, "rb");
  if (!file) {
    perror(image_path);
    exit(1);
  }
  image_size = fread(image, 1, sizeof image, file);
  fclose(file);
  OK(olInit());
  OK(olxIterateCompatibleDevices(image, image_size, take, NULL));
  if (!device)
    printf("no device here can run %s\n", image_path);
  return device != NULL;
}

ol_program_handle_t load_program(void) {
  ol_program_handle_t loaded = NULL;
  OK(olCreateProgram(device, image, image_size, &loaded));
  return loaded;
}

int set_up(void **state) {
  (void)state;
  program = load_program();
  return 0;
}

int tear_down(void **state) {
  (void)state;
  while (allocation_count)
    OK(olMemFree(allocations[--allocation_count]));
  OK(olDestroyProgram(program));
  return 0;
}

void *allocate(size_t size) {
  if (allocation_count >= sizeof allocations / sizeof *allocations)
    abort();
  void **memory = &allocations[allocation_count++];
  OK(olMemAlloc(device, OL_ALLOC_TYPE_MANAGED, size, memory));
  return memset(*memory, 0, size);
}

ol_symbol_handle_t kernel(const char *name) {
  ol_symbol_handle_t found = NULL;
  OK(olGetSymbol(program, name, OL_SYMBOL_KIND_KERNEL, &found));
  return found;
}

ol_result_t try_launch(ol_symbol_handle_t code, struct shape shape, const void *arguments,
                       size_t size) {
  ol_kernel_launch_size_args_t sizes = {3, shape.groups, shape.items, shape.group_memory};
  return olLaunchKernel(NULL, device, code, arguments, size, &sizes);
}
