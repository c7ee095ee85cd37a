/* Kernels for the CPU and for NVIDIA GPUs, written by hand in the calling conventions of compilers
 * that the tests do not have. */
#include "kernels.h"

#ifdef __NVPTX__
#define KERNEL __attribute__((nvptx_kernel)) void
#define READ(name)                                                       \
  {__nvvm_read_ptx_sreg_##name##_x(), __nvvm_read_ptx_sreg_##name##_y(), \
   __nvvm_read_ptx_sreg_##name##_z()}
#define LAUNCH_REPORT(value) {1, value, READ(nctaid), READ(ntid), 0, 0, 0, 0}

/* Mode 2 is SPMD. These are the first words of a kernel environment. */
const int32_t bare_kernel_environment[12] = {2 << 16};
const int32_t last_kernel_environment[10] = {2 << 16};
const int32_t reduce_last_kernel_environment[10] = {2 << 16, 0, 0, 0, 0, RECORD_SIZE};
#else
#define KERNEL void
#define LAUNCH_REPORT(seen) {.value = (seen)}
#endif

/* CUDA's language has no launch environment. */
KERNEL bare(struct launch_report *out, int64_t value) {
  *out = (struct launch_report)LAUNCH_REPORT(value);
}

/* Kernels for version 3 of the kernel arguments, which passes the launch environment first. */

KERNEL increment(void *environment, uint64_t *direct, uint64_t **indirect) {
  (void)environment;
  ++*direct;
  if (indirect)
    ++**indirect;
}

KERNEL number_elements(void *environment, const struct descriptor *array) {
  (void)environment;
  for (int64_t i = 0; i < array->extent; i++)
    array->data[i] += array->lower_bound + i;
}

/* Kernels for version 5, which passes the launch environment last. */

#ifdef __NVPTX__
struct launch_environment {
  char *records, *group_memory_fallback;
  uint32_t counter, group_memory;
  uint8_t fallback;
};

/* Fills in the report. Also writes the last byte of each buffer, which faults if the buffer is too
 * short. */
static void report_launch(struct launch_report *out, int64_t value,
                          struct launch_environment *environment, int64_t record_size) {
  struct launch_report seen = LAUNCH_REPORT(value);
  if (__nvvm_read_ptx_sreg_ctaid_x() || __nvvm_read_ptx_sreg_tid_x())
    return;
  seen.has_environment = (intptr_t)environment != -1;
  if (seen.has_environment) {
    seen.counter = environment->counter++;
    seen.group_memory = environment->group_memory;
    seen.fallback = environment->fallback;
    if (record_size)
      environment->records[record_size * seen.teams[0] - 1] = 1;
    if (seen.fallback == 2)
      environment->group_memory_fallback[seen.group_memory * seen.teams[0] - 1] = 1;
  }
  *out = seen;
}

KERNEL last(struct launch_report *out, int64_t value, struct launch_environment *environment) {
  report_launch(out, value, environment, 0);
}

KERNEL reduce_last(struct launch_report *out, int64_t value,
                   struct launch_environment *environment) {
  report_launch(out, value, environment, RECORD_SIZE);
}
#else
KERNEL last(void **arguments) {
  struct launch_report *out = *(struct launch_report **)arguments[0];
  *out = (struct launch_report)LAUNCH_REPORT(*(int64_t *)arguments[1]);
  out->has_environment = *(intptr_t *)arguments[2] != -1;
}
#endif
