/* mixed_devices DEVICE...: passes an array from device to device, and prints which code each ran.
 */
#include <dlfcn.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "doubles/cuda/control.h"
#include "doubles/kfd/control.h"

enum { COUNT = 300 };

struct name {
  char text[16];
};

#pragma omp begin declare target
static struct name own_code(void) {
#if defined __AMDGPU__
  return (struct name){__amdgcn_processor__};
#elif defined __NVPTX__
  return (struct name){{'s', 'm', '_', '0' + __CUDA_ARCH__ / 100, '0'}};
#else
  return omp_is_initial_device() ? (struct name){"host"} : (struct name){"cpu"};
#endif
}
#pragma omp end declare target

/* Prints 1 for each GPU that has a context or a queue, and a dash for a driver that was never
 * loaded. */
static void print_started(void) {
  cuda_double cuda;
  kfd_double kfd;
  printf(", cuda");
  if (!dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD) || !cuda_double_open(&cuda))
    printf(" -");
  else
    for (int gpu = 0; gpu < 2; gpu++)
      printf(" %d", cuda.count(CUDA_DOUBLE_CONTEXTS_CREATED, gpu) != 0);
  printf(", hsa");
  if (!dlopen("libhsa-runtime64.so.1", RTLD_NOW | RTLD_NOLOAD) || !kfd_double_open(&kfd))
    printf(" -");
  else
    for (int gpu = 0; gpu < 2; gpu++)
      printf(" %d", kfd.count(KFD_DOUBLE_QUEUES, gpu) != 0);
}

int main(int argc, char **argv) {
  int values[COUNT] = {0}, *source = values, from = omp_get_initial_device();
  printf("%d devices:", omp_get_num_devices());
  for (int stop = 1; stop < argc; stop++) {
    int to = (int)strtol(argv[stop], NULL, 10);
    int *target = omp_target_alloc(sizeof values, to);
    struct name code;
    if (omp_target_memcpy(target, source, sizeof values, 0, 0, to, from))
      return 1;
#pragma omp target teams distribute parallel for device(to) is_device_ptr(target) map(from : code)
    for (int i = 0; i < COUNT; i++) {
      target[i] += i;
      if (i == 0)
        code = own_code();
    }
    printf(" %s", code.text);
    if (source != values)
      omp_target_free(source, from);
    source = target, from = to;
  }
  if (omp_target_memcpy(values, source, sizeof values, 0, 0, omp_get_initial_device(), from))
    return 1;
  for (int i = 0; i < COUNT; i++)
    if (values[i] != i * (argc - 1))
      return 1;
  print_started();
  return 0;
}
