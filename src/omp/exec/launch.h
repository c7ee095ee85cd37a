/* Launches a region's kernel, in the calling convention of the compiler that built it. */
#pragma once
#include "omp/common/construct.h"
#include "omp/program/module.h"

/* Comes after lt_construct_before_kernel. On a GPU it queues the kernel, behind the data that is
 * waiting in scratch memory; after a failure the kernel has not been queued. On the CPU device it
 * blocks until the kernel has finished. */
lt_status lt_omp_launch(struct omp_construct *construct, const struct omp_kernel *kernel,
                        const struct tgt_kernel_args *args);
