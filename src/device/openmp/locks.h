/* Declares what simple and nestable locks share: access to a lock's word, and waiting for it. */
#pragma once
#include "device/openmp/team.h"
#include "device/services/services.h"

/* The optimiser moves a lock that only one thread can reach to that thread's stack, where atomic
 * instructions fault. */
LT_INLINE uint64_t lt_lock_read(const uint64_t *word) {
  return __gpu_is_ptr_private((void *)word) ? *word : LT_ATOMIC(DEVICE, load_n, word);
}

/* Stores the value after all of the caller's earlier accesses. */
LT_INLINE void lt_lock_publish(uint64_t *word, uint64_t value) {
  LT_DEVICE_FENCE();
  if (__gpu_is_ptr_private(word))
    *word = value;
  else
    LT_ATOMIC(DEVICE, store_n, word, value);
}

/* Changes the word from `seen`, which the caller has just read, to `value`. Returns false if
 * another thread changed it first. */
LT_INLINE bool lt_lock_claim(uint64_t *word, uint64_t seen, uint64_t value) {
  if (__gpu_is_ptr_private(word))
    *word = value;
  else if (!LT_CAS(DEVICE, word, &seen, value))
    return false;
  LT_DEVICE_FENCE();
  return true;
}

/* When lanes try a lock together, the same one always wins. If that lane only looks for something
 * that a loser must write, it keeps the loser out for ever. So at a quarter of all times, chosen by
 * a hash, only one lane may try. Returns that lane, or a number that is no lane's. */
LT_INLINE uint32_t lt_lock_favoured_lane(uint32_t time) {
  time *= 0x9e3779b9;
  time = (time ^ time >> 15) * 0x85ebca6b;
  return (time >> 16) % (4 * lt_warp_size());
}

/* Whether the caller should try the lock now. In lockstep, yielding has already decided that. */
LT_INLINE bool lt_lock_is_own_turn(void) {
  if (LT_LANES_IN_LOCKSTEP)
    return true;
  uint32_t favoured = lt_lock_favoured_lane((uint32_t)__builtin_readcyclecounter());
  return favoured >= lt_warp_size() || favoured == __gpu_lane_id();
}

/* Precedes each test of a lock. Two lanes that each hold one lock and test the other's would
 * otherwise stay in step, and both give up and try again for ever. */
LT_INLINE void lt_lock_wait_for_turn(void) {
  while (!lt_lock_is_own_turn())
    lt_pause();
}

/* Aborts the kernel if the caller waits in vain for a lock that `thread`, of its own team, holds.
 * `has_yielded` is the result of __lighter_yield. */
LT_INLINE void lt_lock_check_holder(uint32_t thread, bool has_yielded) {
  if (thread == lt_thread_id())
    lt_fail("a thread waits for a lock or `critical` region that it holds itself, or that another "
            "task on that thread holds, which would never end");
  if (LT_LANES_IN_LOCKSTEP && !has_yielded && (thread ^ lt_thread_id()) < lt_warp_size())
    lt_fail("two threads of one wavefront want the same lock where they cannot take turns: in a "
            "bare kernel, or because one holds it while a reduction or `copyprivate` needs it");
}
