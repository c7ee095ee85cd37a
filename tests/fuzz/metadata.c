/* Fuzzes the reader of an AMD code object's kernel metadata, which is in MessagePack. */
#include "fuzz/fuzz.h"
#include "image/amd_kernels.h"

#define HIDDEN_SIZE(name, kind, size) size,
static const uint64_t hidden_sizes[] = {LT_AMD_HIDDEN_ARGUMENTS(HIDDEN_SIZE)};

/* A launch writes to these places with no further check. */
static void check_arguments(const struct lt_amd_kernel *kernel) {
  uint64_t end = 0;
  for (uint32_t i = 0; i < kernel->parameter_count; i++) {
    FUZZ_ASSERT(kernel->parameters[i].offset >= end);
    end = (uint64_t)kernel->parameters[i].offset + kernel->parameters[i].size;
  }
  FUZZ_ASSERT(end <= kernel->arguments_size);
  for (size_t i = 0; i < LT_AMD_HIDDEN_COUNT; i++)
    FUZZ_ASSERT(kernel->hidden[i] == LT_AMD_ABSENT ||
                kernel->hidden[i] + hidden_sizes[i] <= kernel->arguments_size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct lt_image image = {.bytes = data, .size = size};
  struct lt_amd_kernels kernels;
  if (fuzz_refused(lt_amd_kernels_read(&image, &kernels), LT_ERR_INVALID_BINARY))
    return 0;
  for (size_t i = 0; i < kernels.count; i++) {
    const struct lt_amd_kernel *kernel = &kernels.all[i];
    FUZZ_ASSERT(fuzz_is_inside(kernel->name, kernel->name_length, data, size));
    check_arguments(kernel);
    char *name = fuzz_text((const uint8_t *)kernel->name, kernel->name_length);
    FUZZ_ASSERT(strlen(name) < kernel->name_length || lt_amd_kernels_find(&kernels, name));
    free(name);
  }
  lt_amd_kernels_free(&kernels);
  return 0;
}
