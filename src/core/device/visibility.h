/* Under `cuda:rank` or `hsa:rank`, hides the other GPUs from the whole process.
 *
 * The rank's GPU is OpenMP's device 0, and programs pass that number to cudaSetDevice or
 * hipSetDevice. So it has to be the driver's device 0 too. The driver reads CUDA_VISIBLE_DEVICES or
 * ROCR_VISIBLE_DEVICES when it starts, which MPI_Init or cudart may cause before the program has
 * offloaded anything. The variable is therefore set when Lighter is loaded.
 *
 * These functions change the environment, and may block while a child process counts the GPUs. They
 * do neither unless the selector has `rank`, and a launcher has given the process one. */
#pragma once
#include "core/device/selector.h"

/* Hides GPUs as the environment now asks. For a process that is about to exec the program. */
LT_API void lt_visibility_apply(void);

/* How the GPUs that the driver will list are numbered in LIGHTER_DEVICES and in messages. */
struct lt_numbering {
  unsigned first;   /* the number of the driver's first */
  unsigned total;   /* with the hidden ones; 0 if none is hidden */
  bool is_too_late; /* GPUs were to be hidden, but the driver had started */
};

/* Called just before a platform starts, since the program may have changed the environment. */
struct lt_numbering lt_visibility_prepare(const struct lt_selector *selector, unsigned platform);
