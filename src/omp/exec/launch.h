/* Launches a region's kernel, in the convention of the compiler that built it. */
#pragma once
#include "mapping/construct.h"
#include "omp/program/module.h"

/* The construct has entered its data. Queues the kernel, after whatever waits in scratch memory. */
lt_status lt_omp_launch(struct omp_construct *construct, const struct omp_kernel *kernel,
                        const struct tgt_kernel_args *args);
