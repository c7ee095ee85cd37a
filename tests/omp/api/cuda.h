/* Loads the CUDA driver's functions, for tests that call the driver directly as well as OpenMP. */
#pragma once
#include <dlfcn.h>

#include "doubles/cuda/api.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments form a declarator. */
#define CUDA_MEMBER(name, suffix, parameters) cu_result(*name) parameters;
struct cuda {
  ALL_CUDA_FUNCTIONS(CUDA_MEMBER)
};

#define CUDA_BIND(name, suffix, parameters) \
  .name = (__typeof__(((struct cuda *)0)->name))dlsym(library, #name #suffix),

static inline struct cuda cuda_open(void) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  return (struct cuda){ALL_CUDA_FUNCTIONS(CUDA_BIND)};
}
