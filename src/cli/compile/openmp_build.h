/* The state of one OpenMP compilation or link. openmp.c fills it in, and clang.c, flang.c and the
 * toolchains add to its invocation. */
#pragma once
#include "cli/compile/inputs.h"
#include "cli/compile/invocation.h"

struct openmp_build {
  const struct request *request;
  const char *compiler; /* the path of clang or flang */
  struct targets targets;
  struct link_inputs inputs;
  struct invocation invocation;
};
