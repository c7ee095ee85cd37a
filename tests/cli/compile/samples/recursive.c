/* This kernel recurses thirty levels deep, which needs more than the driver's stack of 1 KiB. */
#include <omp.h>
#include <stdio.h>

#pragma omp begin declare target
static int descend(int depth) { /* NOLINT(misc-no-recursion): that is its purpose */
  volatile int frame[16];
  frame[depth % 16] = 1;
  return depth ? descend(depth - 1) * frame[depth % 16] + 1 : !omp_is_initial_device();
}
#pragma omp end declare target

int main(int argc, char **argv) {
  (void)argv;
  int levels = 30 * argc;
#pragma omp target map(levels)
  levels = descend(levels);
  printf("%d levels\n", levels);
}
