/* What the `interop` construct shares with the routines that ask about its objects. */
#pragma once
#include "omp/common/device.h"

/* An omp_interop_t points to one. The program owns it until `destroy`, unless it is implicit. */
struct omp_interop {
  struct omp_device *device;
  struct lt_queue *queue;
  void *stream, *context;
  struct omp_completion *completions, **last_completion;
  int implicit_thread; /* the thread that `dispatch` made it for; or -1 */
  struct omp_interop *next;
};

/* omp_interop_rc_t */
enum {
  OMP_RC_NO_VALUE = 1,
  OMP_RC_SUCCESS = 0,
  OMP_RC_EMPTY = -1,
  OMP_RC_OUT_OF_RANGE = -2,
  OMP_RC_IS_INT = -3,
  OMP_RC_IS_POINTER = -4,
  OMP_RC_IS_STRING = -5,
  OMP_RC_OTHER = -6
};
