/* Reductions. The compiler's functions hide the types and operators; `data` lists the caller's
 * private copies. The order of combining depends only on the numbers of teams and threads. */
#include <gpuintrin.h>

#include "device/team.h"

typedef void shuffle_function(void *data, int16_t lane, int16_t distance, int16_t action);
typedef void gather_function(void *data, int32_t warps); /* from each first lane to warp 0 */
typedef void record_function(void *records, int32_t index, void *data);

enum { COMBINE = 0, ONLY_SHUFFLE = 3 };

static LT_TEAM bool is_last_team;

/* The compiler always asks for the width of a warp. */
int32_t __kmpc_shuffle_int32(int32_t value, int16_t distance, int16_t width LT_UNUSED) {
  return (int32_t)lt_shuffle_down(lt_lanes_among(lt_crowd()), (uint32_t)value, (uint32_t)distance);
}

int64_t __kmpc_shuffle_int64(int64_t value, int16_t distance, int16_t width LT_UNUSED) {
  uint64_t lanes = lt_lanes_among(lt_crowd());
  uint64_t low = lt_shuffle_down(lanes, (uint32_t)value, (uint32_t)distance);
  uint64_t high = lt_shuffle_down(lanes, (uint32_t)((uint64_t)value >> 32), (uint32_t)distance);
  return (int64_t)(high << 32 | low);
}

/* Leaves in each warp's first lane the result for its threads among the first `count`. */
LT_INLINE void reduce_warps(void *data, shuffle_function *shuffle, uint32_t count) {
  uint32_t lane = lt_thread() % lt_warp_size();
#pragma nounroll
  for (uint32_t distance = lt_warp_size() / 2; distance; distance /= 2) {
    bool has_partner = lane < distance && lt_thread() + distance < count;
    if (distance < count)
      shuffle(data, (int16_t)lane, (int16_t)distance, has_partner ? COMBINE : ONLY_SHUFFLE);
  }
}

/* The whole crowd calls. Leaves in thread 0 the result for the first `count` threads. */
LT_INLINE void reduce_crowd(void *data, shuffle_function *shuffle, gather_function *gather,
                            uint32_t count) {
  reduce_warps(data, shuffle, count);
  if (count <= lt_warp_size())
    return;
  uint32_t warps = (count - 1) / lt_warp_size() + 1;
  gather(data, (int32_t)warps);
  if (lt_thread() < lt_warp_size())
    reduce_warps(data, shuffle, warps);
}

/* Both reductions give 1 to the thread that holds the result. */
LT_FLATTEN int32_t __kmpc_nvptx_parallel_reduce_nowait_v2(const void *where LT_UNUSED,
                                                          uint64_t size LT_UNUSED, void *data,
                                                          shuffle_function *shuffle,
                                                          gather_function *gather) {
  LT_HIDE_CALLERS(__kmpc_nvptx_parallel_reduce_nowait_v2);
  if (!lt_has_company())
    return true;
  reduce_crowd(data, shuffle, gather, lt_num_threads());
  return lt_thread() == 0;
}

/* Publishes the caller's record. The last of `expected` to arrive gets true, and sees them all. */
LT_INLINE bool arrive(uint32_t *counter, uint32_t expected) {
  LT_DEVICE_FENCE();
  if (LT_ATOMIC(DEVICE, fetch_add, counter, 1) != expected - 1)
    return false;
  LT_DEVICE_FENCE();
  return true;
}

struct records {
  void *buffer, *data;
  record_function *store, *load, *combine;
};

LT_INLINE void fold(struct records records, uint32_t first, uint32_t end, uint32_t step) {
  records.load(records.buffer, (int32_t)first, records.data);
  uint32_t index = first + step;
  for (; index + 3 * step < end; index += 4 * step) /* four loads can be in flight at once */
#pragma unroll
    for (uint32_t i = 0; i < 4; i++)
      records.combine(records.buffer, (int32_t)(index + i * step), records.data);
  for (; index < end; index += step)
    records.combine(records.buffer, (int32_t)index, records.data);
}

void *__kmpc_reduction_get_fixed_buffer(void) { return lt_launch->common.records; }

/* Thread 0 holds the team's value, and no other thread touches it. No team waits for another.
 * Where all threads act as the main one, they all get the same answer. */
LT_FLATTEN int32_t __kmpc_nvptx_teams_reduce_nowait_v2(
    const void *where LT_UNUSED, void *buffer, uint32_t capacity LT_UNUSED, uint64_t size LT_UNUSED,
    void *data, shuffle_function *shuffle LT_UNUSED, gather_function *gather LT_UNUSED,
    record_function *store, record_function *combine_into LT_UNUSED, record_function *load,
    record_function *combine) {
  LT_HIDE_CALLERS(__kmpc_nvptx_teams_reduce_nowait_v2);
  bool all_are_main = lt_place() == LT_ALL_AS_MAIN;
  bool is_first = all_are_main ? lt_thread() == 0 : lt_thread_num() == 0, is_last = false;
  unsigned state = lt_state();
  if (is_first) {
    store(buffer, (int32_t)lt_block(), data);
    is_last = arrive(&lt_launch->common.counters[0], lt_blocks());
    if (is_last)
      fold((struct records){buffer, data, store, load, combine}, 0, lt_blocks(), 1);
    is_last_team = is_last;
  }
  if (all_are_main) {
    lt_block_barrier();
    is_last = is_last_team && (lt_mode != TGT_MODE_SPMD || lt_thread() == 0);
  }
  lt_set_state(state);
  return is_last;
}
