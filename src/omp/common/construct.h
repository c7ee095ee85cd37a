/* One OpenMP construct in progress. It lives on the stack of the thread that met it. */
#pragma once
#include "mapping/construct.h"
#include "omp/common/abi.h"
#include "omp/common/device.h"

struct omp_construct {
  const struct tgt_ident *where;
  const void *caller; /* the return address of the program's call */
  const void *region; /* the address that stands for a `target` region; null for other constructs */
  struct omp_device *device;
  bool has_launched;
  uint64_t ompt_id, ompt_data;

  struct lt_construct map; /* the mapping engine's part */
};

static inline struct omp_construct *lt_omp_construct_of(const struct lt_construct *map) {
  return map ? LT_CONTAINER(map, struct omp_construct, map) : NULL;
}
