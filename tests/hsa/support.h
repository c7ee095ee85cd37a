/* Helpers that the tests of the HSA backend add to the Offload API's harness. */
#pragma once
#include <stdio.h>
#include <unistd.h>

#include "hsa/images/kernels.h"
#include "ol/harness.h"

/* Reads one of this folder's images, by its name in CMakeLists.txt. */
static inline struct image image_named(const char *name) {
  char path[4096];
  snprintf(path, sizeof path, HSA_IMAGE_DIR "/%s.hsaco", name);
  return read_image_at(path);
}

static inline void begin_on(const char *gpus) {
  setenv("KFD_DOUBLE_DEVICES", gpus, 1);
  begin();
}

static inline uint64_t counted(kfd_double_counter counter, int gpu) {
  assert_true(kfd_double_open(&simulator));
  return simulator.count(counter, gpu);
}

static inline bool is_loaded(const char *soname) {
  return dlopen(soname, RTLD_NOW | RTLD_NOLOAD) != NULL;
}
#define HSA_LIBRARY "libhsa-runtime64.so.1"

static inline ol_kernel_launch_size_args_t in_line(uint32_t groups, uint32_t items) {
  return (ol_kernel_launch_size_args_t){1, {groups, 1, 1}, {items, 1, 1}, 0};
}

/* Launches a kernel whose one parameter is a pointer. */
static inline ol_result_t launch(ol_queue_handle_t on, const char *name, void *pointer,
                                 ol_kernel_launch_size_args_t shape) {
  return olLaunchKernel(on, device, kernel(name), (void *)&pointer, sizeof pointer, &shape);
}

/* Queues the kernel `hash_step`, and returns what the cell will hold. */
static inline uint32_t hash_step(ol_queue_handle_t on, uint32_t *cell, uint32_t so_far,
                                 uint32_t term) {
  struct append_arguments arguments = {cell, term};
  ol_kernel_launch_size_args_t shape = in_line(1, 1 + term % 3);
  OK(olLaunchKernel(on, device, kernel("hash_step"), &arguments, sizeof arguments, &shape));
  return 31 * so_far + term + shape.GroupSize.x;
}

/* Queues the kernel `spin_until_told`, and waits until it runs. Setting the returned flag ends it.
 */
static inline atomic_uint *start_spinning_kernel(ol_queue_handle_t which) {
  atomic_uint *flags = allocate(OL_ALLOC_TYPE_HOST, 2 * sizeof *flags);
  OK(launch(which, "spin_until_told", flags, one_item));
  while (!flags[0])
    usleep(1000);
  return &flags[1];
}

/* The text that each of these two returns is valid until its next call. */
static inline const char *all_labels(void) {
  static struct labels all;
  all = (struct labels){0};
  OK(olIterateDevices(add_label, &all));
  return all.text;
}

static inline const char *labels_fitting(struct image image) {
  static struct labels fitting;
  fitting = (struct labels){0};
  OK(olxIterateCompatibleDevices(image.bytes, image.size, add_label, &fitting));
  return fitting.text;
}

/* Starts a session, and checks why it has no AMD GPU. */
static inline void check_only_cpu_is_left(ol_errc_t code, const char *cause) {
  setenv("LIGHTER_DEVICES", "hsa,cpu", 1);
  OK(olInit());
  assert_string_equal(all_labels(), "cpu:0 host");
  expect(olxCheckPlatform(find_platform("AMDGPU")), code, cause, __FILE__, __LINE__);
  use("cpu:0", read_image("cpu.so"));
  check_device_works();
}
