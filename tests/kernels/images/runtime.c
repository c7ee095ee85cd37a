/* Defines kernels that show how the CPU device runs them, for test_runtime.c. */
#include <lighter/kernel.h>
#include <pthread.h>
#include <sched.h>
#include <time.h>

LK_KERNEL(note_thread, pthread_t *threads) { threads[lk_group_id(LK_X)] = pthread_self(); }

/* Groups before `first` are slow. The others return once two of them are running. */
LK_KERNEL(meet, uint32_t *arrivals, uint32_t first) {
  if (lk_local_id(LK_X) != 0)
    return;
  if (lk_group_id(LK_X) < first) {
    nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
    return;
  }
  lk_atomic_add(arrivals, 1);
  while (lk_atomic_load(arrivals) < 2)
    sched_yield();
}

/* Each group reverses its ids through a large array. */
LK_KERNEL(reverse, uint32_t *out) {
  LK_GROUP_MEMORY uint32_t cells[1024][8];
  size_t self = lk_local_id(LK_X);
  cells[self][7] = (uint32_t)lk_global_id(LK_X);
  lk_barrier();
  out[lk_global_id(LK_X)] = cells[lk_group_size(LK_X) - 1 - self][7];
}

__attribute__((noinline)) static size_t descend(size_t kibibytes) {
  volatile char frame[1024];
  frame[0] = 1;
  return (kibibytes > 1 ? descend(kibibytes - 1) : 0) + (size_t)frame[0];
}

/* The last item uses about `kibibytes` of its stack. */
LK_KERNEL(use_stack, size_t *out, size_t kibibytes) {
  lk_barrier();
  if (lk_local_id(LK_X) == lk_group_size(LK_X) - 1)
    *out = descend(kibibytes);
}

LK_KERNEL(note_far_ids, uint64_t *out, uint64_t from) {
  out[lk_global_id(LK_X) - from] = lk_global_id(LK_X);
}
