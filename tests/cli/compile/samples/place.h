/* Lets the samples find out which kind of device a region ran on, and report their results. */
#pragma once
#include <omp.h>
#include <stdio.h>

enum place { HOST, CPU, NVIDIA, AMD };

#pragma omp begin declare target
static inline enum place place(void) {
#if defined(__NVPTX__)
  return NVIDIA;
#elif defined(__AMDGPU__)
  return AMD;
#else
  return omp_is_initial_device() ? HOST : CPU;
#endif
}

/* In library.c. */
double wave(int i);
#pragma omp end declare target

/* Returns the exit status. */
static inline int report(int is_right, enum place where) {
  const char *names[] = {"host", "cpu", "nvidia", "amd"};
  printf("%s on %s\n", is_right ? "right" : "wrong", names[where]);
  return !is_right;
}

/* In library.c. The sum of wave(0) to wave(n - 1), computed on a device. */
double sum_waves(int n, enum place *where);
