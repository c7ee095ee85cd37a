/* Implements OpenMP's nestable locks, which a task owns.
 *
 * Telling one task from all others on the device takes more than a lock's 64 bits. So while a lock
 * is held, it points to a record on the heap that names the owner. Its upper bits count the
 * releases, which lets a thread see whether the record was freed while it was reading it. */
#include <gpuintrin.h>

#include "device/openmp/locks.h"

#define ONE_RELEASE ((uint64_t)1 << 48)
enum { FREE, CLAIMED /* its record is being made */ };

struct owner {
  uint64_t launch, dispatch;
  uint32_t team, task;
  uint16_t thread;
  bool is_initial_task;
  uint32_t depth;
};

/* On AMD a later kernel may have the same launch number, but then it has another packet. */
static uint64_t dispatch_number(void) {
#ifdef __AMDGPU__
  extern uint64_t dispatch_id(void) __asm__("llvm.amdgcn.dispatch.id");
  return dispatch_id();
#else
  return 0;
#endif
}

/* The passes know this function by name: a kernel that cannot reach it needs no task numbers. */
LT_NOINLINE struct owner lt_nest_lock_identity(void) {
  bool is_initial_task = lt_in_team_code() && !(lt_state() & LT_IN_TASK);
  return (struct owner){.launch = lt_launch_number(),
                        .dispatch = dispatch_number(),
                        .team = lt_block_id(),
                        .task = is_initial_task ? 0 : lt_task_number_get(),
                        .thread = (uint16_t)lt_thread_id(),
                        .is_initial_task = is_initial_task,
                        .depth = 1};
}

static struct owner *record_of(uint64_t word) { return (struct owner *)(word % ONE_RELEASE); }

/* If a task of the caller's team owns the lock, copies its record and returns true. */
static LT_NOINLINE bool is_held_in_team(const uint64_t *lock, struct owner *owner) {
  uint64_t word = lt_lock_read(lock);
  if (word % ONE_RELEASE <= CLAIMED)
    return false;
  LT_DEVICE_FENCE();
  *owner = *record_of(word);
  LT_DEVICE_FENCE();
  return lt_lock_read(lock) == word && owner->team == lt_block_id() &&
         owner->launch == lt_launch_number() && owner->dispatch == dispatch_number();
}

/* Returns the new depth if the calling task owns the lock, and otherwise 0. */
static LT_NOINLINE uint32_t try_again_as_owner(uint64_t *lock) {
  struct owner owner, self = lt_nest_lock_identity();
  if (!is_held_in_team(lock, &owner) || owner.thread != self.thread || owner.task != self.task ||
      owner.is_initial_task != self.is_initial_task)
    return 0;
  return ++record_of(lt_lock_read(lock))->depth;
}

/* It is not inlined, so that a lane in lockstep has made its record before the others look. */
static LT_NOINLINE bool try_first(uint64_t *lock) {
  uint64_t word = lt_lock_read(lock);
  if (word % ONE_RELEASE != FREE || !lt_lock_claim(lock, word, word + CLAIMED))
    return false;
  struct owner *owner = lt_heap_alloc_or_abort(sizeof *owner);
  *owner = lt_nest_lock_identity();
  lt_lock_publish(lock, word + (uintptr_t)owner);
  return true;
}

void omp_init_nest_lock(uint64_t *lock) { *lock = FREE; }
void omp_init_nest_lock_with_hint(uint64_t *lock, int hint LT_UNUSED) { *lock = FREE; }
void omp_destroy_nest_lock(uint64_t *lock LT_UNUSED) {}

int omp_test_nest_lock(uint64_t *lock) {
  lt_lock_wait_for_turn();
  return try_first(lock) ? 1 : (int)try_again_as_owner(lock);
}

/* The holder can be the caller's own thread only at first, but another lane at any time. */
void omp_set_nest_lock(uint64_t *lock) {
  if (try_again_as_owner(lock))
    return;
  for (bool is_first = true;; is_first = false) {
    bool has_yielded = __lighter_yield();
    if (lt_lock_is_own_turn() && try_first(lock))
      return;
    struct owner owner;
    if ((is_first || (LT_LANES_IN_LOCKSTEP && !has_yielded)) && is_held_in_team(lock, &owner))
      lt_lock_check_holder(owner.thread, has_yielded);
    if (!has_yielded)
      lt_pause();
  }
}

void omp_unset_nest_lock(uint64_t *lock) {
  uint64_t word = lt_lock_read(lock);
  if (word % ONE_RELEASE <= CLAIMED)
    lt_fail("omp_unset_nest_lock was given a lock that is not set");
  struct owner *owner = record_of(word);
  if (--owner->depth)
    return;
  lt_lock_publish(lock, word - (uintptr_t)owner + ONE_RELEASE);
  lt_heap_free(owner, sizeof *owner);
}
