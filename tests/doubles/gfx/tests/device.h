/* Defines what the interpreter's test kernels share. */
#pragma once
#include <stdint.h>

/* Wherever a test does not say otherwise. */
enum { GROUP_SIZE = 256 };

#define SHARED static __attribute__((address_space(3), loader_uninitialized))
#define KERNEL(name)                                                 \
  __attribute__((amdgpu_kernel, visibility("protected"))) void name( \
      uint64_t *out, const uint64_t *restrict in, uint64_t argument)

#define ITEM __builtin_amdgcn_workitem_id_x()
#define GROUP __builtin_amdgcn_workgroup_id_x()
#define ID (GROUP * GROUP_SIZE + ITEM)
