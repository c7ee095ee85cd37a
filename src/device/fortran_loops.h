/* Defines the bits that describe the clauses of a loop that flang passes to a device's runtime.
 * `lighter fortran` puts them in the call's last argument, where flang itself passes 0 or 1.
 * Also defines how its code asks about cancellation. */
#pragma once

enum {
  LT_LOOP_STATIC = 1 << 1,
  LT_LOOP_DYNAMIC = 2 << 1,
  LT_LOOP_GUIDED = 3 << 1,
  LT_LOOP_RUNTIME = 4 << 1,
  LT_LOOP_SCHEDULE = 7 << 1, /* mask of the four above; 0 lets the device choose */
  LT_LOOP_ORDERED = 1 << 4,
  LT_LOOP_NOWAIT = 1 << 5,
  LT_LOOP_STATIC_TEAMS = 1 << 6, /* `dist_schedule` */
  LT_LOOP_CANCELLABLE = 1 << 7,  /* only on the CPU device */
};

/* Kernels on the CPU device call __lighter_cancellation(request, construct), which returns whether
 * the thread is to leave the construct. Users' programs have these values compiled into them. */
enum {
  LT_CANCEL_CHECK,      /* `cancellation point` */
  LT_CANCEL_ACTIVATE,   /* `cancel` */
  LT_CANCEL_BEGIN,      /* the thread begins a construct that has one of those */
  LT_CANCEL_HAS_LEFT,   /* repeats the last answer for its `do` */
  LT_CANCEL_AWAIT_TEAM, /* the thread is about to need all the others of its parallel region */
};
enum { LT_CANCEL_PARALLEL, LT_CANCEL_WORKSHARING, LT_CANCEL_TASKGROUP };
