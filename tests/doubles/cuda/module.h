/* Declares loaded modules and their kernels. */
#pragma once
#include "driver.h"
#include "ptx/ptx.h"

struct CUmod_st {
  handle handle;
  ptx_program *program;
  cu_function functions; /* The kernels that have been looked up. */
};

struct CUfunc_st {
  handle handle;
  cu_module module;
  const ptx_symbol *kernel;
  int dynamic_shared_limit;
  cu_function next;
};
