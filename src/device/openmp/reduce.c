/* Implements the reductions that the pass in src/compiler/passes/reductions calls. The order of
 * combining depends only on the numbers of teams and threads, and no team waits for another.
 *
 * A "list" points to the caller's private copies. A "record" holds a value for each of them in one
 * block of words, which may be copied as plain words. The pass generates these functions, which
 * hide the types:
 *
 *   save(record, list)      copies the private copies into the record
 *   restore(list, record)   copies the record back
 *   absorb(list, record)    combines the record into the private copies
 *   merge(record, other)    combines the other record into the first
 *
 * A record keeps an array of run-time length on the heap, so the last three consume their second
 * argument. The functions and sizes are constants, and are meant to be folded by inlining. */
#include <gpuintrin.h>

#include "device/openmp/team.h"
#include "device/services/services.h"

typedef void operation(void *to, void *from);
typedef uint32_t __attribute__((may_alias)) word;

/* A small record has at most this many words, and none of its data on the heap. */
enum { SMALL_WORDS = 16 };

/* Unrolled, so that a small record can stay in registers. */
#define EACH_WORD(index, words)                                     \
  _Pragma("unroll") for (uint32_t index = 0; (index) < SMALL_WORDS; \
                         (index)++) if ((index) < (words))

/* Each warp except the first passes words through a slot in shared memory. A kernel keeps only the
 * arrays of the sizes that it uses. */
enum { SLOTS = LT_MAX_THREADS / 32 - 1 };
static LT_SHARED word slots_of_2[SLOTS * 2];
static LT_SHARED word slots_of_4[SLOTS * 4];
static LT_SHARED word slots_of_16[SLOTS * SMALL_WORDS];

static LT_SHARED bool is_last_team;

/* The threads that reduce together: the block's first `size` threads, or the caller alone. */
struct group {
  uint32_t size, self;
  bool is_spmd_team_code;
};

LT_INLINE void group_barrier(struct group group) {
  unsigned state = lt_state();
  if (group.is_spmd_team_code)
    lt_block_barrier();
  else
    lt_barrier();
  lt_set_state(state); /* so that the optimiser knows it after the barrier */
}

/* One level of the reduction tree, at which each receiver combines the value of the thread whose
 * number is `distance` higher. */
struct step {
  uint32_t distance;
  bool sends, receives;
};

LT_INLINE struct step step_of(struct group group, uint32_t distance, uint32_t values) {
  uint32_t place = group.self & (2 * distance - 1);
  return (struct step){distance, place == distance && group.self < values,
                       place == 0 && group.self + distance < values};
}

/* Replaces each receiver's words with its sender's. All threads of the group must call. */
LT_INLINE void pass_words(struct group group, struct step step, word *words, uint32_t count,
                          uint32_t slot_size) {
  if (step.distance < lt_warp_size()) {
    EACH_WORD (i, count)
      words[i] = lt_shuffle_down(lt_lanes_among(group.size), words[i], step.distance);
    return;
  }
  __gpu_local word *slots = slot_size == 2 ? slots_of_2 : slot_size == 4 ? slots_of_4 : slots_of_16;
  uint32_t sender = (group.self | step.distance) / lt_warp_size();
  __gpu_local word *slot = slots + (sender - 1) * slot_size;
  if (step.sends)
    EACH_WORD (i, count)
      slot[i] = words[i];
  group_barrier(group);
  if (step.receives)
    EACH_WORD (i, count)
      words[i] = slot[i];
  group_barrier(group);
}

LT_INLINE void pass_small(struct group group, struct step step, word *record, uint32_t size) {
  uint32_t count = size / sizeof(word);
  pass_words(group, step, record, count, count <= 2 ? 2 : count <= 4 ? 4 : SMALL_WORDS);
}

/* Reductions over threads. All threads of the region must call. Thread 0 ends with the result in
 * its private copies, and only its call returns 1. */

LT_INLINE struct group region_group(void) {
  return (struct group){lt_num_threads(), lt_thread_num(), false};
}

LT_ALWAYS_INLINE int32_t __lighter_reduce_threads(void *list, uint32_t size, operation *save,
                                                  operation *absorb, word *record) {
  struct group group = region_group();
#pragma nounroll
  for (uint32_t distance = 1; distance < group.size; distance *= 2) {
    struct step step = step_of(group, distance, group.size);
    save(record, list);
    pass_small(group, step, record, size);
    if (step.receives)
      absorb(list, record);
  }
  return group.self == 0;
}

LT_ALWAYS_INLINE int32_t __lighter_reduce_threads_large(void *list, uint32_t size, operation *save,
                                                        operation *absorb, word *record,
                                                        int32_t uses_heap) {
  struct group group = region_group();
  uint32_t count = size / sizeof(word);
#pragma nounroll
  for (uint32_t distance = 1; distance < group.size; distance *= 2) {
    struct step step = step_of(group, distance, group.size);
    if (step.sends)
      save(record, list);
    if (uses_heap)
      group_barrier(group); /* a shuffle does not order memory */
#pragma nounroll
    for (uint32_t at = 0; at < count; at += SMALL_WORDS)
      pass_words(group, step, record + at, count - at, SMALL_WORDS);
    if (step.receives)
      absorb(list, record);
  }
  return group.self == 0;
}

/* Reductions over teams. Each team saves its value as its record in the launch's buffer. The last
 * team to do so combines all records into its private copies, which only thread 0 touches. Calls in
 * the other teams return 0.
 *
 * In a generic kernel the main thread calls alone. In an SPMD kernel's team code all threads call,
 * and in the last team all calls return 1. flang calls from a parallel region, and then only thread
 * 0's call returns 1. */

struct records {
  uint32_t size;
  operation *merge;
  word *sum; /* the caller's accumulator for small records; large ones are combined in place */
};

LT_INLINE word *record_of(struct records records, uint32_t team) {
  return (word *)((char *)lt_launch->common.records + (size_t)team * records.size);
}

LT_INLINE void copy_small(word *to, const word *from, uint32_t size) {
  EACH_WORD (i, size / sizeof(word))
    to[i] = from[i];
}

/* Publishes the caller's record. Returns true to the last of `expected` callers, which can then
 * read all their records. */
LT_INLINE bool arrive(uint32_t *counter, uint32_t expected) {
  LT_DEVICE_FENCE();
  if (LT_ATOMIC(DEVICE, fetch_add, counter, 1) != expected - 1)
    return false;
  LT_DEVICE_FENCE();
  return true;
}

/* Combines every `stride`-th record from `first` up to `end`, and returns the result's address. */
LT_INLINE word *fold(struct records records, bool is_small, uint32_t first, uint32_t end,
                     uint32_t stride) {
  word *sum = is_small ? records.sum : record_of(records, first);
  uint32_t index = first + stride;
  if (is_small) {
    copy_small(sum, record_of(records, first), records.size);
#pragma nounroll
    for (; index + 3 * stride < end; index += 4 * stride) /* four loads can be in flight at once */
#pragma unroll
      for (uint32_t i = 0; i < 4; i++)
        records.merge(sum, record_of(records, index + i * stride));
  }
#pragma nounroll
  for (; index < end; index += stride)
    records.merge(sum, record_of(records, index));
  return sum;
}

/* Where each team has only one thread to combine records with, the teams share the work instead.
 * The last team of each set to arrive combines that set's records, and the last of those teams
 * combines the sets' results. Returns the result to that team, and null to all others. */
LT_INLINE word *fold_in_sets(struct records records, bool is_small) {
  uint32_t teams = lt_block_count(), width = (teams - 1) / LT_GPU_REDUCTION_GROUPS + 1;
  uint32_t set = lt_block_id() / width, first = set * width, end = LT_MIN(first + width, teams);
  if (width > 1) {
    if (!arrive(&lt_launch->group_counters[set], end - first))
      return NULL;
    word *sum = fold(records, is_small, first, end, 1);
    if (is_small)
      copy_small(record_of(records, first), sum, records.size);
  }
  if (!arrive(&lt_launch->common.counters[0], (teams - 1) / width + 1))
    return NULL;
  return fold(records, is_small, 0, teams, width);
}

/* Combines all teams' records, and returns the result to thread 0. All threads of the group must
 * call. `other` is scratch space for a small record. */
LT_INLINE word *fold_together(struct group group, struct records records, bool is_small,
                              word *other) {
  uint32_t values = LT_MIN(group.size, lt_block_count());
  word *sum = is_small ? records.sum : record_of(records, group.self);
  if (group.self < values)
    fold(records, is_small, group.self, lt_block_count(), group.size);
#pragma nounroll
  for (uint32_t distance = 1; distance < values; distance *= 2) {
    struct step step = step_of(group, distance, values);
    if (is_small) {
      copy_small(other, sum, records.size);
      pass_small(group, step, other, records.size);
    } else {
      group_barrier(group);
      other = record_of(records, group.self + distance);
    }
    if (step.receives)
      records.merge(sum, other);
  }
  return sum;
}

LT_INLINE struct group team_group(void) {
  if (lt_context() == LT_SPMD_TEAM_CODE)
    return (struct group){lt_block_size(), lt_thread_id(), true};
  return region_group();
}

LT_INLINE bool reduce_teams(void *list, operation *save, operation *restore, struct records records,
                            bool is_small, word *other) {
  struct group group = team_group();
  bool answer = group.is_spmd_team_code || group.self == 0;
  if (lt_block_count() == 1)
    return answer;
  unsigned state = lt_state();
  if (lt_context() == LT_MAIN_THREAD) {
    save(record_of(records, lt_block_id()), list);
    word *sum = fold_in_sets(records, is_small);
    if (sum)
      restore(list, is_small ? records.sum : sum);
    return sum;
  }
  if (group.self == 0) {
    save(record_of(records, lt_block_id()), list);
    is_last_team = arrive(&lt_launch->common.counters[0], lt_block_count());
  }
  lt_set_state(state);
  group_barrier(group);
  if (!is_last_team)
    return false;
  word *sum = fold_together(group, records, is_small, other);
  if (group.self == 0)
    restore(list, sum);
  return answer;
}

LT_ALWAYS_INLINE int32_t __lighter_reduce_teams(void *list, uint32_t size, operation *save,
                                                operation *merge, operation *restore, word *sum,
                                                word *other) {
  return reduce_teams(list, save, restore, (struct records){size, merge, sum}, true, other);
}

LT_ALWAYS_INLINE int32_t __lighter_reduce_teams_large(void *list, uint32_t size, operation *save,
                                                      operation *merge, operation *restore) {
  return reduce_teams(list, save, restore, (struct records){size, merge, NULL}, false, NULL);
}

/* Helpers for the functions that the pass generates. */

/* This replaces memcpy, which LLVM would expand byte by byte on NVIDIA, and unroll for up to a
 * kilobyte on AMD. */
LT_ALWAYS_INLINE void __lighter_reduction_copy(void *to, const void *from, size_t size,
                                               size_t alignment) {
  size_t at = 0;
  if (alignment >= sizeof(word)) {
#pragma nounroll
    for (; at + sizeof(word) <= size; at += sizeof(word))
      *(word *)((char *)to + at) = *(const word *)((const char *)from + at);
  }
#pragma nounroll
  for (; at < size; at++)
    ((char *)to)[at] = ((const char *)from)[at];
}

void *__lighter_reduction_allocate(size_t size) { return lt_heap_alloc_or_abort(size); }
void __lighter_reduction_free(void *address, size_t size) { lt_heap_free(address, size); }

/* Objects that cannot be copied as plain words are combined directly into the original, by one
 * thread at a time. Threads take turns in the order of their numbers, and teams in the order in
 * which they arrive. */

int32_t __lighter_is_thread_turn(uint32_t turn) { return turn == lt_thread_num(); }

/* Returns the next turn, or 0 after the last. */
uint32_t __lighter_end_thread_turn(uint32_t turn) {
  group_barrier(region_group());
  return turn + 1 < lt_num_threads() ? turn + 1 : 0;
}

void __lighter_begin_team_turn(void) {
  struct group group = team_group();
  if (group.self == 0)
    while (LT_ATOMIC(DEVICE, exchange_n, &lt_launch->common.counters[1], 1))
      lt_pause();
  group_barrier(group);
  LT_DEVICE_FENCE();
}

void __lighter_end_team_turn(void) {
  struct group group = team_group();
  LT_DEVICE_FENCE();
  group_barrier(group);
  if (group.self == 0)
    LT_ATOMIC(DEVICE, store_n, &lt_launch->common.counters[1], 0);
}
