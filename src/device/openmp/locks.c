/* Implements OpenMP's simple locks and `critical`, and the two features that are built on the same
 * spin lock: `copyprivate`, and atomic operations that are wider than the hardware's. A lock
 * excludes all threads of the device. Its word is 0, or names the thread that holds it. */
#include <gpuintrin.h>

#include "device/openmp/locks.h"

/* Returns a nonzero number for the calling thread, which serves only to recognise a deadlock.
 * Concurrent kernels use the same block numbers, so 53 bits of the launch are mixed in. */
static uint64_t holder_id(void) {
  uint64_t team = lt_launch_number() * 0x9e3779b97f4a7c15 ^ lt_block_id();
  return (team << 1 | 1) * LT_MAX_THREADS + lt_thread_id();
}

static bool try_lock(uint64_t *word, uint64_t holder) {
  return !lt_lock_read(word) && lt_lock_claim(word, 0, holder);
}

static void unlock(uint64_t *word) { lt_lock_publish(word, 0); }

/* A thread yields even before its first attempt, since it may be taking the lock again and again
 * only to see whether another thread has had it. */
static void lock(uint64_t *word) {
  for (;;) {
    bool has_yielded = __lighter_yield();
    uint64_t holder = lt_lock_read(word);
    if (!holder && lt_lock_is_own_turn() && lt_lock_claim(word, 0, holder_id()))
      return;
    if ((holder ^ holder_id()) < LT_MAX_THREADS)
      lt_lock_check_holder(holder % LT_MAX_THREADS, has_yielded);
    if (!has_yielded)
      lt_pause();
  }
}

/* These serve flang's `critical` on AMD, which an edit wraps in a loop over the lanes. The
 * wavefront reconverges at the end of each iteration, so that the optimiser cannot send each lane
 * straight to its own iteration. */
int32_t __lighter_begin_turn(uint32_t lane) { return __gpu_lane_id() == lane; }
void __lighter_end_turn(void) { __gpu_sync_lane(__gpu_lane_mask()); }

/* Where lanes run in lockstep, the compiler's code lets one lane of a warp in at a time. */
void __kmpc_critical(LT_LOC_GTID, uint64_t *name) { lock(name); }
void __kmpc_critical_with_hint(LT_LOC_GTID, uint64_t *name, uint32_t hint LT_UNUSED) { lock(name); }
void __kmpc_end_critical(LT_LOC_GTID, uint64_t *name) { unlock(name); }

void omp_init_lock(uint64_t *word) { *word = 0; }
void omp_init_lock_with_hint(uint64_t *word, int hint LT_UNUSED) { *word = 0; }
void omp_destroy_lock(uint64_t *word LT_UNUSED) {}
void omp_set_lock(uint64_t *word) { lock(word); }
void omp_unset_lock(uint64_t *word) { unlock(word); }

int omp_test_lock(uint64_t *word) {
  lt_lock_wait_for_turn();
  return try_lock(word, holder_id());
}

/* `copy` is the compiler's function, which copies between two lists of variables whose sizes only
 * it knows. No thread can read another's stack, so the values pass through a heap buffer that is as
 * large as any stack. Because the buffer is large, only one team at a time has one. */
void __kmpc_copyprivate(LT_LOC_GTID, size_t list_size, char **list, void (*copy)(char **, char **),
                        int32_t is_source) {
  enum { LARGEST_STACK = 512 << 10, ALIGNMENT = 256 };
  typedef char **list_pointer;
  static LT_SHARED list_pointer shared_list;
  static uint64_t team_lock;
  if (lt_num_threads() == 1)
    return;
  size_t count = list_size / sizeof *list, size = list_size + 2 * ALIGNMENT + LARGEST_STACK;
  if (is_source) {
    lock(&team_lock);
    shared_list = (char **)lt_heap_alloc_or_abort(size);
  }
  lt_barrier();
  char **heap_list = shared_list;
  __builtin_assume(heap_list != NULL);
  for (size_t i = lt_thread_id(); i < size / sizeof *list; i += lt_num_threads())
    heap_list[i] = NULL; /* a class's assignment operator may read the old value */
  lt_barrier();
  if (is_source) {
    uintptr_t lowest = UINTPTR_MAX, stack = lt_align_up((uintptr_t)(heap_list + count), ALIGNMENT);
    for (size_t i = 0; i < count; i++)
      if (__gpu_is_ptr_private(list[i]))
        lowest = LT_MIN(lowest, (uintptr_t)list[i] & -(uintptr_t)ALIGNMENT);
    for (size_t i = 0; i < count; i++)
      heap_list[i] =
          __gpu_is_ptr_private(list[i]) ? (char *)(stack + ((uintptr_t)list[i] - lowest)) : list[i];
    copy(heap_list, list);
  }
  lt_barrier();
  if (!is_source)
    copy(list, heap_list);
  lt_barrier();
  if (is_source) {
    lt_heap_free((void *)heap_list, size);
    unlock(&team_lock);
  }
}

/* Performs an atomic operation of any size under a lock. Copies the object to `before`, if that is
 * given. Then replaces it with `after`, if that is given and `expected` is null or equals the
 * object. Returns whether the comparison held. The ballot keeps the work inside the loop, so that
 * lanes in lockstep do not deadlock. */
static bool locked_update(size_t size, char *object, char *before, const char *expected,
                          const char *after) {
  static uint64_t locks[256];
  uint64_t *word = &locks[(uintptr_t)object / 16 % 256];
  bool is_done = false, is_equal = true;
  for (uint64_t lanes = __gpu_lane_mask(); __gpu_ballot(lanes, !is_done);) {
    if (is_done || !try_lock(word, 1))
      continue;
    for (size_t i = 0; expected && i < size; i++)
      is_equal &= object[i] == expected[i];
    for (size_t i = 0; i < size; i++) {
      char old = object[i];
      if (after && is_equal)
        object[i] = after[i];
      if (before)
        before[i] = old;
    }
    unlock(word);
    is_done = true;
  }
  return is_equal;
}

/* The compiler reserves the names of these library functions, so they are defined through asm
 * labels. */
void load(size_t size, void *object, void *out, int order) __asm__("__atomic_load");
void store(size_t size, void *object, void *value, int order) __asm__("__atomic_store");
void exchange(size_t size, void *object, void *value, void *out,
              int order) __asm__("__atomic_exchange");
bool exchange_if(size_t size, void *object, void *expected, void *value, int order,
                 int failure_order) __asm__("__atomic_compare_exchange");

void load(size_t size, void *object, void *out, int order LT_UNUSED) {
  locked_update(size, object, out, NULL, NULL);
}

void store(size_t size, void *object, void *value, int order LT_UNUSED) {
  locked_update(size, object, NULL, NULL, value);
}

void exchange(size_t size, void *object, void *value, void *out, int order LT_UNUSED) {
  locked_update(size, object, out, NULL, value);
}

bool exchange_if(size_t size, void *object, void *expected, void *value, int order LT_UNUSED,
                 int failure_order LT_UNUSED) {
  return locked_update(size, object, expected, expected, value);
}
