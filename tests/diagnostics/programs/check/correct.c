/* Correct cases that come close to a mistake. The check must find nothing in any case whose name
 * starts with `good_`. */
#include <omp.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "../cases.h"

struct padded {
  char tag;
  double value;
  int count;
};

struct vector {
  int count;
  double *cells;
};

CASE(good_updates_of_the_parts_that_changed) {
#pragma omp target data map(to : data[0 : N])
  for (int step = 1; step < 4; step++) {
    data[0] = step;
#pragma omp target update to(data[0 : 1])
#pragma omp target map(tofrom : data[0 : N])
    data[N - 1] += data[0];
#pragma omp target update from(data[N - 1 : 1])
  }
  REQUIRE(data[N - 1] == 6);
}

CASE(good_always_and_an_update_in_an_inner_region) {
#pragma omp target data map(to : data[0 : N])
  {
    data[0] = 1;
#pragma omp target map(always, tofrom : data[0 : N])
    data[1] = data[0];
    data[0] = 2;
#pragma omp target data map(to : data[0 : N])
    {
#pragma omp target update to(data[0 : N])
#pragma omp target map(always, from : data[2 : 1])
      data[2] = data[0];
    }
  }
  REQUIRE(data[1] == 1 && data[2] == 2);
}

CASE(good_scratch_that_a_later_kernel_reads) {
  double sum = 0;
#pragma omp target data map(alloc : data[0 : N])
  {
#pragma omp target map(from : data[0 : N])
    for (int i = 1; i < N - 1; i++)
      data[i] = 1;
#pragma omp target map(tofrom : data[0 : N], sum)
    for (int i = 1; i < N - 1; i++)
      sum += data[i];
  }
  REQUIRE(sum == N - 2);
}

CASE(good_result_that_the_outer_region_brings_back) {
#pragma omp target data map(from : data[0 : N])
#pragma omp target map(from : data[0 : N])
  for (int i = 0; i < N; i++)
    data[i] = i;
  REQUIRE(data[N - 1] == N - 1);
}

CASE(good_result_that_is_fetched_by_address) {
  double seen = 0;
#pragma omp target data map(to : data[0 : N])
  {
#pragma omp target map(tofrom : data[0 : N])
    data[0] = 3;
    omp_target_memcpy(&seen, omp_get_mapped_ptr(data, 0), sizeof seen, 0, 0,
                      omp_get_initial_device(), 0);
  }
  REQUIRE(seen == 3);
}

CASE(good_copies_by_address_in_both_directions) {
  int host = omp_get_initial_device();
  double seen = 0;
#pragma omp target data map(to : data[0 : N])
  for (int step = 1; step < 3; step++) {
    data[0] = 10 * step;
    omp_target_memcpy(omp_get_mapped_ptr(data, 0), data, 8, 0, 0, 0, host);
#pragma omp target
    data[1] = ++data[0];
    omp_target_memcpy(data, omp_get_mapped_ptr(data, 0), 8, 8, 8, host, 0);
#pragma omp target
    data[1]++;
#pragma omp target map(to : data[0 : N]) map(from : seen)
    seen = data[1];
  }
  REQUIRE(seen == 22);
}

CASE(good_padding_that_nothing_writes) {
  struct padded one, many[50];
#pragma omp target map(from : one, many[0 : 50])
  for (int i = 0; i < 50; i++) {
    one.tag = many[i].tag = 'a';
    one.value = many[i].value = i;
    one.count = many[i].count = i;
  }
  REQUIRE(one.count == 49 && many[7].value == 7);
}

CASE(good_pointers_that_are_never_followed) {
  uintptr_t seen = 0;
  double *none = NULL;
  struct vector empty = {0, data};
#pragma omp target map(from : seen) map(to : empty)
  seen = none || empty.count ? (uintptr_t)(*none + *empty.cells) : (uintptr_t)data;
  REQUIRE(seen == (uintptr_t)data);
}

CASE(good_device_pointers_without_a_clause) {
  double *memory = omp_target_alloc(N * sizeof(double), 0), seen = 0;
  struct vector vector = {N, memory};
#pragma omp target map(to : vector)
  vector.cells[N - 1] = 4;
#pragma omp target map(from : seen)
  seen = memory[N - 1];
  omp_target_free(memory, 0);
  REQUIRE(seen == 4);
}

#pragma omp begin declare target
static double table[4];
#pragma omp end declare target

CASE(good_pointer_that_a_kernel_made) {
  struct vector vector = {4, NULL};
  double seen = 0;
#pragma omp target map(vector)
  vector.cells = table, table[1] = 5;
#pragma omp target map(to : vector) map(from : seen)
  seen = vector.cells[1];
  REQUIRE(seen == 5);
}

CASE(good_declared_variable_that_kernels_keep) {
  double seen = 0;
#pragma omp target
  table[2] = 5;
#pragma omp target map(to : table) map(from : seen)
  seen = table[2];
  REQUIRE(seen == 5);
}

CASE(good_deep_copy) {
  struct vector vector = {N, data};
  double seen = 0;
#pragma omp target data map(to : vector, vector.cells[0 : N])
  {
#pragma omp target map(tofrom : vector.cells[0 : N])
    vector.cells[N - 1] = 6;
#pragma omp target map(from : seen)
    seen = vector.cells[vector.count - 1];
  }
  REQUIRE(seen == 6);
}

CASE(good_host_memory_that_goes_once_it_is_sent) {
  double *gone = mmap(NULL, 1 << 16, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  double seen = 0;
  gone[0] = 7;
#pragma omp target enter data map(to : gone[0 : N])
  mprotect(gone, 1 << 16, PROT_NONE);
#pragma omp target map(from : seen)
  seen = gone[0];
#pragma omp target exit data map(delete : gone[0 : N])
#pragma omp target exit data map(release : gone[0 : N])
  REQUIRE(seen == 7);
}

CASE(good_threads_that_share_a_mapping) {
#pragma omp target data map(data[0 : N])
#pragma omp parallel for num_threads(4)
  for (int i = 0; i < 40; i++) {
#pragma omp target map(tofrom : data[25 * i : 25])
    data[25 * i] = i;
  }
  REQUIRE(data[N - 25] == 39);
}
