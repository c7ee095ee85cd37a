/* Scenarios that end in a fatal error. Each first prints the source locations and addresses that
 * the message must contain, one to a line. */
#include <omp.h>

#include "omp/common/abi.h"
#include "subject.h"

#define EXPECT_NEXT_LINE() printf("mistakes.c:%d\n", __LINE__ + 1)

static void expect_range(const void *begin, const void *end) { printf("%p to %p\n", begin, end); }

SCENARIO(overlap) {
  static double field[64];
  expect_range(field, field + 16);
  expect_range(field + 8, field + 40);
  EXPECT_NEXT_LINE();
#pragma omp target enter data map(to : field[0 : 16])
  EXPECT_NEXT_LINE();
#pragma omp target map(field[8 : 32])
  field[8] = 1;
  puts("survived");
}

SCENARIO(absent) {
  static int missing[4];
  expect_range(missing, missing + 4);
  if (is_word(*arguments, "target")) {
    EXPECT_NEXT_LINE();
#pragma omp target map(present, to : missing)
    missing[0] = 1;
  } else if (is_word(*arguments, "alias")) {
    int *alias = missing;
    EXPECT_NEXT_LINE();
#pragma omp target enter data map(to : alias[0 : 4]) map(present, alloc : missing)
  } else if (is_word(*arguments, "update")) {
    EXPECT_NEXT_LINE();
#pragma omp target update from(present : missing)
  } else {
    EXPECT_NEXT_LINE();
#pragma omp target exit data map(present, from : missing)
  }
  puts("survived");
}

/* The sections would have to move together, but the program knows where one is. */
SCENARIO(two_sections) {
  static int storage[1024];
  int *cells = storage;
#pragma omp target enter data map(to : cells[0 : 4])
  CHECK(omp_get_mapped_ptr(cells, 0));
  expect_range(cells, cells + 4);
  EXPECT_NEXT_LINE();
#pragma omp target map(cells[0 : 4]) map(cells[512 : 4])
  cells[0] = cells[512];
  puts("survived");
}

SCENARIO(two_sections_and_a_stored_address) {
  static int storage[1024], *stored[2];
  int *cells = storage;
#pragma omp target enter data map(to : cells[0 : 4], stored)
#pragma omp target
  stored[1] = cells + 1;
  expect_range(cells, cells + 4);
  EXPECT_NEXT_LINE();
#pragma omp target map(cells[0 : 4]) map(cells[512 : 4])
  cells[1] = cells[512];
  puts("survived");
}

SCENARIO(map_another_devices_memory) {
  int *cells = omp_target_alloc(16, 1);
  EXPECT_NEXT_LINE();
#pragma omp target map(cells[0 : 4]) device(0)
  cells[0] = 1;
  puts("survived");
}

SCENARIO(strided_members) {
#if __clang_major__ >= 22 /* earlier versions pass such an update as a contiguous one */
  static struct {
    int first[8], second[8];
  } record;
#pragma omp target enter data map(to : record)
  EXPECT_NEXT_LINE();
#pragma omp target update to(record.first[1 : 3 : 2], record.second[0 : 4 : 2])
#endif
  puts("survived");
}

/* `alloc` reads nothing, so the host need not have that much memory. */
SCENARIO(exhaust) {
  static char first;
  char *vast = &first + 1;
  size_t size = (size_t)1 << 56;
  CHECK(!omp_target_alloc(size, 0));
  EXPECT_NEXT_LINE();
#pragma omp target enter data map(alloc : vast[0 : size])
  puts("survived");
}

int __tgt_target_kernel(const void *where, int64_t device, int teams, int threads, void *region,
                        const struct tgt_kernel_args *args);

SCENARIO(arguments_of_version) {
  struct tgt_kernel_args args = {.version = (uint32_t)strtoul(arguments[0], NULL, 10)};
  __tgt_target_kernel(NULL, 0, 1, 1, NULL, &args);
  puts("survived");
}

SCENARIO(fault) {
  volatile int *nowhere = (int *)16;
  EXPECT_NEXT_LINE();
#pragma omp target is_device_ptr(nowhere)
  {
    if (omp_is_initial_device())
      printf("the host ran it\n");
    else
      *nowhere = 1;
  }
  puts("survived");
}
