/* Kernels for checking the simulator. Only the last two need hidden arguments. */
#include <gpuintrin.h>

__gpu_kernel void store(unsigned *out, unsigned long value) {
  out[__gpu_thread_id_x()] = (unsigned)value + __gpu_thread_id_x();
}

__gpu_kernel void twice(unsigned *out, const unsigned *in) {
  out[__gpu_thread_id_x()] = 2 * in[__gpu_thread_id_x()];
}

__gpu_kernel void await(unsigned *flag, unsigned *started) {
  __atomic_store_n(started, 1, __ATOMIC_SEQ_CST);
  while (__atomic_load_n(flag, __ATOMIC_SEQ_CST) != 1)
    continue;
}

__gpu_kernel void trap(void) { __builtin_trap(); }

#ifdef __AMDGPU__ /* The linter reads this file as NVIDIA's. */
__gpu_kernel void read_packet(unsigned *out) {
  *out =
      ((const __gpu_constant unsigned *)__builtin_amdgcn_dispatch_ptr())[3]; /* The grid's width. */
}

__attribute__((amdgpu_flat_work_group_size(1, 256))) __gpu_kernel void use_registers(void) {
  __asm__ volatile("" ::: "v200");
}
#endif

__gpu_kernel void use_stack(unsigned *out, unsigned long index) {
  volatile unsigned squares[100];
  for (unsigned i = 0; i < 100; i++)
    squares[i] = i * i;
  out[__gpu_thread_id_x()] = squares[(index + __gpu_thread_id_x()) % 100];
}

__attribute__((visibility("protected"))) unsigned total = 5;
static __gpu_local unsigned partial[256] __attribute__((loader_uninitialized));

static unsigned global_id(void) {
  return __gpu_block_id_x() * __gpu_num_threads_x() + __gpu_thread_id_x();
}

__gpu_kernel void saxpy(float *y, const float *x, float a, unsigned count) {
  if (global_id() < count)
    y[global_id()] += a * x[global_id()];
}

__gpu_kernel void sum(const unsigned *in) {
  unsigned self = __gpu_thread_id_x();
  partial[self] = in[global_id()];
  for (unsigned step = __gpu_num_threads_x() / 2; step; step /= 2) {
    __gpu_sync_threads();
    if (self < step)
      partial[self] += partial[self + step];
  }
  if (self == 0)
    __atomic_fetch_add(&total, partial[0], __ATOMIC_RELAXED);
}
