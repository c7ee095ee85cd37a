/* Reductions, as the pass in src/compiler/passes/reductions calls them. The order of combining
 * depends only on the numbers of teams and threads, and no team waits for another.
 *
 * A list points to the caller's private copies. A record holds a value for each of them in one
 * block of words, and may be moved as such. The pass writes these functions, which hide the types:
 *
 *   save(record, list)      copies
 *   restore(list, record)   copies back
 *   absorb(list, record)    combines the record into the private copies
 *   merge(record, other)    combines the other record into the first
 *
 * An array of run-time length is on the heap, so the last three use up their second argument.
 * The functions and sizes are constants, and are meant to be folded by inlining. */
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

/* Each warp but the first passes words through a slot. A kernel has only the sizes that it uses. */
enum { SLOTS = LT_MAX_THREADS / 32 - 1 };
static LT_TEAM word slots_of_2[SLOTS * 2];
static LT_TEAM word slots_of_4[SLOTS * 4];
static LT_TEAM word slots_of_16[SLOTS * SMALL_WORDS];

static LT_TEAM bool is_last_team;

/* The threads that reduce together: the block's first `size`, or the caller alone. */
struct group {
  uint32_t size, self;
  bool all_are_main;
};

LT_INLINE void wait_for(struct group group) {
  unsigned state = lt_state();
  if (group.all_are_main)
    lt_block_barrier();
  else
    lt_barrier();
  lt_set_state(state); /* so that the optimiser knows it after the barrier */
}

/* One step of a tree, in which each receiver combines the value of the thread `distance` later. */
struct step {
  uint32_t distance;
  bool sends, receives;
};

LT_INLINE struct step step_of(struct group group, uint32_t distance, uint32_t values) {
  uint32_t place = group.self & (2 * distance - 1);
  return (struct step){distance, place == distance && group.self < values,
                       place == 0 && group.self + distance < values};
}

/* The whole group calls. Replaces each receiver's words with its sender's. */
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
  wait_for(group);
  if (step.receives)
    EACH_WORD (i, count)
      words[i] = slot[i];
  wait_for(group);
}

LT_INLINE void pass_small(struct group group, struct step step, word *record, uint32_t size) {
  uint32_t count = size / sizeof(word);
  pass_words(group, step, record, count, count <= 2 ? 2 : count <= 4 ? 4 : SMALL_WORDS);
}

/* Over threads. All threads of the region call, and thread 0 gets 1 and the result. */

LT_INLINE struct group region(void) {
  return (struct group){lt_num_threads(), lt_thread_num(), false};
}

LT_FLATTEN int32_t __lighter_reduce_threads(void *list, uint32_t size, operation *save,
                                            operation *absorb, word *record) {
  struct group group = region();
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

LT_FLATTEN int32_t __lighter_reduce_threads_large(void *list, uint32_t size, operation *save,
                                                  operation *absorb, word *record,
                                                  int32_t uses_heap) {
  struct group group = region();
  uint32_t count = size / sizeof(word);
#pragma nounroll
  for (uint32_t distance = 1; distance < group.size; distance *= 2) {
    struct step step = step_of(group, distance, group.size);
    if (step.sends)
      save(record, list);
    if (uses_heap)
      wait_for(group); /* a shuffle does not order memory */
#pragma nounroll
    for (uint32_t at = 0; at < count; at += SMALL_WORDS)
      pass_words(group, step, record + at, count - at, SMALL_WORDS);
    if (step.receives)
      absorb(list, record);
  }
  return group.self == 0;
}

/* Over teams. Each team saves its value as its record in the launch's buffer, and the last to do so
 * combines them all, into its own private copies. Only thread 0 touches those.
 *
 * A generic kernel's main thread calls alone. Where all threads act as the main one they all call,
 * and all get 1 in the last team. flang calls from a parallel region, and then only thread 0 does.
 */

struct records {
  uint32_t size;
  operation *merge;
  word *sum; /* the caller's own, if records are small; large ones are combined where they lie */
};

LT_INLINE word *record_of(struct records records, uint32_t team) {
  return (word *)((char *)lt_launch->common.records + (size_t)team * records.size);
}

LT_INLINE void copy_small(word *to, const word *from, uint32_t size) {
  EACH_WORD (i, size / sizeof(word))
    to[i] = from[i];
}

/* Publishes the caller's record. The last of `expected` to arrive gets true, and sees them all. */
LT_INLINE bool arrive(uint32_t *counter, uint32_t expected) {
  LT_DEVICE_FENCE();
  if (LT_ATOMIC(DEVICE, fetch_add, counter, 1) != expected - 1)
    return false;
  LT_DEVICE_FENCE();
  return true;
}

/* Combines records from `first` on, and gives where the result is. */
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

/* Where a team has only one thread to fold with, the teams share the work instead: the last of each
 * set folds the set's records, and the last of those folds the sets'. Null for all others. */
LT_INLINE word *fold_in_sets(struct records records, bool is_small) {
  uint32_t teams = lt_blocks(), width = (teams - 1) / LT_GPU_REDUCTION_GROUPS + 1;
  uint32_t set = lt_block() / width, first = set * width, end = LT_MIN(first + width, teams);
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

/* The whole group calls. Gives thread 0 the result. `other` is scratch for a small record. */
LT_INLINE word *fold_together(struct group group, struct records records, bool is_small,
                              word *other) {
  uint32_t values = LT_MIN(group.size, lt_blocks());
  word *sum = is_small ? records.sum : record_of(records, group.self);
  if (group.self < values)
    fold(records, is_small, group.self, lt_blocks(), group.size);
#pragma nounroll
  for (uint32_t distance = 1; distance < values; distance *= 2) {
    struct step step = step_of(group, distance, values);
    if (is_small) {
      copy_small(other, sum, records.size);
      pass_small(group, step, other, records.size);
    } else {
      wait_for(group);
      other = record_of(records, group.self + distance);
    }
    if (step.receives)
      records.merge(sum, other);
  }
  return sum;
}

LT_INLINE struct group team(void) {
  if (lt_place() == LT_ALL_AS_MAIN)
    return (struct group){lt_block_size(), lt_thread(), true};
  return region();
}

LT_INLINE bool reduce_teams(void *list, operation *save, operation *restore, struct records records,
                            bool is_small, word *other) {
  struct group group = team();
  bool answer = group.all_are_main || group.self == 0;
  if (lt_blocks() == 1)
    return answer;
  unsigned state = lt_state();
  if (lt_place() == LT_MAIN) {
    save(record_of(records, lt_block()), list);
    word *sum = fold_in_sets(records, is_small);
    if (sum)
      restore(list, is_small ? records.sum : sum);
    return sum;
  }
  if (group.self == 0) {
    save(record_of(records, lt_block()), list);
    is_last_team = arrive(&lt_launch->common.counters[0], lt_blocks());
  }
  lt_set_state(state);
  wait_for(group);
  if (!is_last_team)
    return false;
  word *sum = fold_together(group, records, is_small, other);
  if (group.self == 0)
    restore(list, sum);
  return answer;
}

LT_FLATTEN int32_t __lighter_reduce_teams(void *list, uint32_t size, operation *save,
                                          operation *merge, operation *restore, word *sum,
                                          word *other) {
  return reduce_teams(list, save, restore, (struct records){size, merge, sum}, true, other);
}

LT_FLATTEN int32_t __lighter_reduce_teams_large(void *list, uint32_t size, operation *save,
                                                operation *merge, operation *restore) {
  return reduce_teams(list, save, restore, (struct records){size, merge, NULL}, false, NULL);
}

/* For the pass's functions. */

/* LLVM would copy byte by byte on NVIDIA, and unroll up to a kilobyte on AMD. */
LT_FLATTEN void __lighter_reduction_copy(void *to, const void *from, size_t size,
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

void *__lighter_reduction_allocate(size_t size) { return lt_heap_demand(size); }
void __lighter_reduction_free(void *address, size_t size) { lt_heap_give(address, size); }

/* Objects that cannot be moved are combined straight into the original, in turns. Threads go by
 * their numbers, and teams as they arrive. */

int32_t __lighter_is_thread_turn(uint32_t turn) { return turn == lt_thread_num(); }

/* Gives the next turn, or 0 after the last. */
uint32_t __lighter_end_thread_turn(uint32_t turn) {
  wait_for(region());
  return turn + 1 < lt_num_threads() ? turn + 1 : 0;
}

void __lighter_begin_team_turn(void) {
  struct group group = team();
  if (group.self == 0)
    while (LT_ATOMIC(DEVICE, exchange_n, &lt_launch->common.counters[1], 1))
      lt_pause();
  wait_for(group);
  LT_DEVICE_FENCE();
}

void __lighter_end_team_turn(void) {
  struct group group = team();
  LT_DEVICE_FENCE();
  wait_for(group);
  if (group.self == 0)
    LT_ATOMIC(DEVICE, store_n, &lt_launch->common.counters[1], 0);
}
