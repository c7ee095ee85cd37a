/* Makes one access for each argument, which is KIND:SIZE:INDEX, and prints where the access ran and
 * how many errors valgrind counted in it. test_checkers.py runs it. */
#include <offload/OffloadExt.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if __has_include(<valgrind/valgrind.h>)
#include <valgrind/valgrind.h>
#else
#define VALGRIND_COUNT_ERRORS 0
#endif

static const char *place_of(int is_host) { return is_host ? "host" : "device"; }

static const char *write_in_region(volatile char *memory, long index) {
  int is_host = 1;
#pragma omp target is_device_ptr(memory) map(from : is_host)
  {
    memory[index] = 1;
    is_host = omp_is_initial_device();
  }
  return place_of(is_host);
}

/* Maps `size` bytes from `first` on, so that the copy is padded to keep the base's alignment. */
static const char *in_map(long first, long size, long index, bool is_unmapped) {
  char *array = calloc((size_t)(first + size), 1), *copy = NULL;
  const char *place = NULL;
#pragma omp target data map(array[first : size]) use_device_ptr(array)
  {
    copy = array + first;
    if (!is_unmapped)
      place = write_in_region(copy, index);
  }
  free(array);
  return place ? place : write_in_region(copy, index);
}

/* The section shares a block with one on each side. */
static const char *between_sections(long size, long index) {
  char *array = calloc((size_t)size + 1024, 1);
  const char *place;
#pragma omp target data map(array[0 : 8], array[256 : size], array[size + 512 : 8]) \
    use_device_ptr(array)
  place = write_in_region(array + 256, index);
  free(array);
  return place;
}

static const char *in_private_copy(long index) {
  char array[100] = {0};
  int is_host = 1;
#pragma omp target firstprivate(array) map(from : is_host)
  {
    ((volatile char *)array)[index] = 1;
    is_host = omp_is_initial_device();
  }
  return place_of(is_host);
}

static const char *in_allocation(long size, long index, bool is_freed) {
  char *memory = omp_target_alloc((size_t)size, 0);
  if (is_freed)
    omp_target_free(memory, 0);
  const char *place = write_in_region(memory, index);
  if (!is_freed)
    omp_target_free(memory, 0);
  return place;
}

static bool take_first(ol_device_handle_t device, void *chosen) {
  *(ol_device_handle_t *)chosen = device;
  return false;
}

/* The host makes the access. Freed memory is followed by an allocation that could reuse it. */
static const char *in_offload_memory(ol_alloc_type_t type, size_t alignment, long size, long index,
                                     bool is_freed) {
  static char label[32];
  ol_device_handle_t device = NULL;
  void *memory = NULL, *later = NULL;
  if (olInit() || olIterateDevices(take_first, (void *)&device) ||
      olxGetDeviceInfo(device, OLX_DEVICE_INFO_LABEL, sizeof label, label) ||
      olxMemAllocAligned(device, type, (size_t)size, alignment, &memory) ||
      (is_freed && (olMemFree(memory) || olMemAlloc(device, type, (size_t)size, &later))))
    abort();
  ((volatile char *)memory)[index] = 1;
  return olShutDown() ? "error" : label;
}

static const char *make_access(const char *kind, long size, long index) {
  bool is_gone = !strncmp(kind, "old-", 4);
  kind += is_gone ? 4 : 0;
  if (!strncmp(kind, "map", 3))
    return in_map(strtol(kind + 3, NULL, 10), size, index, is_gone);
  if (!strcmp(kind, "section"))
    return between_sections(size, index);
  if (!strcmp(kind, "private"))
    return in_private_copy(index);
  if (!strcmp(kind, "alloc"))
    return in_allocation(size, index, is_gone);
  ol_alloc_type_t type = !strcmp(kind, "pinned")    ? OL_ALLOC_TYPE_HOST
                         : !strcmp(kind, "managed") ? OL_ALLOC_TYPE_MANAGED
                                                    : OL_ALLOC_TYPE_DEVICE;
  return in_offload_memory(type, !strcmp(kind, "aligned") ? 4096 : 1, size, index, is_gone);
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    char *rest = argv[i];
    const char *kind = strsep(&rest, ":");
    long size = strtol(rest, &rest, 10), index = strtol(rest + 1, NULL, 10);
    unsigned before = VALGRIND_COUNT_ERRORS;
    const char *place = make_access(kind, size, index);
    printf("%s %u\n", place, VALGRIND_COUNT_ERRORS - before);
  }
  return 0;
}
