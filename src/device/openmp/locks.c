/* Implements OpenMP's locks and `critical`, and the two features that are built on the same spin
 * lock: `copyprivate`, and atomic operations that are wider than the hardware's. A lock excludes
 * all threads of the device. */
#include <gpuintrin.h>

#include "device/openmp/team.h"
#include "device/services/services.h"

/* The optimiser moves a lock that only one thread can reach to that thread's stack, where atomic
 * instructions fault. */
static bool try_lock(uint32_t *lock, uint32_t owner) {
  uint32_t expected = 0;
  if (__gpu_is_ptr_private(lock)) {
    if (*lock)
      return false;
    *lock = owner;
    return true;
  }
  if (LT_ATOMIC(DEVICE, load_n, lock) || !LT_CAS(DEVICE, lock, &expected, owner))
    return false;
  LT_DEVICE_FENCE();
  return true;
}

static void unlock(uint32_t *lock) {
  LT_DEVICE_FENCE();
  if (__gpu_is_ptr_private(lock))
    *lock = 0;
  else
    LT_ATOMIC(DEVICE, store_n, lock, 0);
}

/* Returns a nonzero number that identifies the calling thread. Concurrent kernels use the same
 * block numbers, so a hash of the launch is mixed into the block's 21 bits. */
static uint32_t owner_id(void) {
  uint32_t launch = (uint32_t)(lt_launch_number() * 0x9e3779b97f4a7c15 >> 43);
  return ((lt_block_id() ^ launch) * LT_MAX_THREADS + lt_thread_id()) << 1 | 1;
}

static uint32_t owner_of(uint32_t *lock) {
  return __gpu_is_ptr_private(lock) ? *lock : LT_ATOMIC(DEVICE, load_n, lock);
}

static bool is_in_my_warp(uint32_t owner) {
  return owner && (owner ^ owner_id()) >> 1 < lt_warp_size();
}

/* In lockstep, a lane that holds the lock cannot proceed while another lane of its warp waits for
 * it, so that case aborts. A thread of another kernel can have the same owner id by chance, so it
 * takes many consecutive polls to prove the deadlock. */
static void lock(uint32_t *word) {
  enum { MAX_SAME_WARP_POLLS = 1 << 12 };
  for (uint32_t same_warp_polls = 0; !try_lock(word, owner_id()); lt_pause()) {
    same_warp_polls =
        LT_LANES_IN_LOCKSTEP && is_in_my_warp(owner_of(word)) ? same_warp_polls + 1 : 0;
    if (same_warp_polls == MAX_SAME_WARP_POLLS)
      lt_fail("two threads of one wavefront want the same lock, which would never end; use "
              "`atomic`, or `critical` in C and C++");
  }
}

/* These serve flang's `critical` on AMD, which an edit wraps in a loop over the lanes. The
 * wavefront reconverges at the end of each iteration, so that the optimiser cannot send each lane
 * straight to its own iteration. */
int32_t __lighter_begin_turn(uint32_t lane) { return __gpu_lane_id() == lane; }
void __lighter_end_turn(void) { __gpu_sync_lane(__gpu_lane_mask()); }

/* Where lanes run in lockstep, the compiler's code lets one lane of a warp in at a time. */
void __kmpc_critical(LT_LOC_GTID, uint32_t *name) { lock(name); }
void __kmpc_critical_with_hint(LT_LOC_GTID, uint32_t *name, uint32_t hint LT_UNUSED) { lock(name); }
void __kmpc_end_critical(LT_LOC_GTID, uint32_t *name) { unlock(name); }

struct lock {
  uint32_t owner, depth;
};

void omp_init_lock(struct lock *simple) { *simple = (struct lock){0}; }

void omp_init_lock_with_hint(struct lock *simple, int hint LT_UNUSED) { omp_init_lock(simple); }
void omp_destroy_lock(struct lock *simple LT_UNUSED) {}
void omp_set_lock(struct lock *simple) { lock(&simple->owner); }
int omp_test_lock(struct lock *simple) { return try_lock(&simple->owner, owner_id()); }
void omp_unset_lock(struct lock *simple) { unlock(&simple->owner); }

void omp_init_nest_lock(struct lock *nested) { omp_init_lock(nested); }
void omp_init_nest_lock_with_hint(struct lock *nested, int hint LT_UNUSED) {
  omp_init_lock(nested);
}
void omp_destroy_nest_lock(struct lock *nested LT_UNUSED) {}

void omp_set_nest_lock(struct lock *nested) {
  if (owner_of(&nested->owner) != owner_id())
    lock(&nested->owner);
  nested->depth++;
}

int omp_test_nest_lock(struct lock *nested) {
  if (owner_of(&nested->owner) != owner_id() && !try_lock(&nested->owner, owner_id()))
    return 0;
  return (int)++nested->depth;
}

void omp_unset_nest_lock(struct lock *nested) {
  if (!--nested->depth)
    unlock(&nested->owner);
}

/* `copy` is the compiler's function, which copies between two lists of variables whose sizes only
 * it knows. No thread can read another's stack, so the values pass through a heap buffer that is as
 * large as any stack. Because the buffer is large, only one team at a time has one. */
void __kmpc_copyprivate(LT_LOC_GTID, size_t list_size, char **list, void (*copy)(char **, char **),
                        int32_t is_source) {
  enum { LARGEST_STACK = 512 << 10, ALIGNMENT = 256 };
  typedef char **list_pointer;
  static LT_SHARED list_pointer shared_list;
  static uint32_t team_lock;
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
  static uint32_t locks[256];
  uint32_t *word = &locks[(uintptr_t)object / 16 % 256];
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
