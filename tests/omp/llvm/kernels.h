/* Declares the types that kernels.c shares with the host. */
#pragma once
#include <stdint.h>

/* A Fortran descriptor of rank 1. */
struct descriptor {
  int64_t *data;
  int64_t element_size, attributes, lower_bound, extent, stride;
};

/* What a kernel observed about its launch. The fields after `value` are meaningful on a GPU. */
struct launch_report {
  int64_t is_gpu, value;
  int64_t teams[3], threads[3];
  int64_t has_environment, counter, group_memory, fallback;
};

enum { RECORD_SIZE = 24 };
