/* Defines the bits that describe the clauses of a loop that flang passes to a device's runtime.
 * `lighter fortran` puts them in the call's last argument, where flang itself passes 0 or 1. */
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
};
