/* Runs a `target` region's kernel on the CPU device. */
#pragma once
#include "core/queue/queue.h"
#include "omp/common/abi.h"
#include "omp/cpu/calls.h"

struct omp_cpu_launch {
  struct lt_queue *queue; /* a borrowed one */
  struct lt_symbol *kernel;
  const struct tgt_kernel_environment *environment;
  const struct tgt_kernel_args *args;
  const struct lt_launch *launch;
  struct omp_image_calls calls;
};

/* Blocks until the kernel has finished. Any thread may call, with no lock held. */
lt_status lt_omp_cpu_launch(struct omp_cpu_launch *job);
