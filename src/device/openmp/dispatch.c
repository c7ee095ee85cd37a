/* Implements the loops whose threads request one chunk after another: those with a dynamic, guided
 * or runtime schedule, and ordered loops.
 *
 * The only state for each thread is one flag. The compiler passes its own bounds by address, and
 * they hold the whole loop before the first request and the previous chunk after it. */
#include <gpuintrin.h>

#include "device/openmp/loops.h"

static LT_SHARED struct {
  uint64_t base, trips;
  uint64_t chunk; /* 0 gives each thread one contiguous block */
  uint64_t next;  /* the first unassigned iteration; if ordered, the next chunk's number */
  enum lt_schedule schedule;
} loop;

static LT_SHARED bool is_first_request[LT_MAX_THREADS];

static void init_loop(int32_t kind, uint64_t base, uint64_t trips, int64_t chunk) {
  lt_is_loop_ordered = kind >= LT_KIND_CHUNKS + LT_KIND_ORDERED;
  if (lt_is_loop_ordered)
    kind -= LT_KIND_ORDERED;
  enum lt_schedule schedule = LT_STATIC;
  if (kind == LT_KIND_RUNTIME || kind == LT_KIND_SIMD_RUNTIME) {
    schedule = (enum lt_schedule)lt_icvs().schedule;
    chunk = lt_icvs().chunk;
  } else if (kind == LT_KIND_DYNAMIC) {
    schedule = LT_DYNAMIC;
  } else if (kind == LT_KIND_GUIDED || kind == LT_KIND_SIMD_GUIDED) {
    schedule = LT_GUIDED;
  } else if (kind == LT_KIND_BLOCKS) {
    chunk = 0;
  }
  loop.schedule = schedule == LT_AUTO ? LT_STATIC : schedule;
  loop.chunk = chunk > 0 ? LT_MIN((uint64_t)chunk, LT_MAX(trips, 1)) : schedule != LT_STATIC;
  loop.base = base;
  loop.trips = trips;
  loop.next = 0;
}

/* A `doacross` loop whose schedule may be static must run each chunk on its own thread, so it
 * becomes an ordered loop. The clang plugin passes `schedule(static)` as `auto`. */
static void begin_loop(int32_t kind, uint64_t base, uint64_t trips, int64_t chunk) {
  kind = lt_loop_kind(kind);
  if (lt_state() & LT_IN_DOACROSS && (kind == LT_KIND_AUTO || kind == LT_KIND_RUNTIME)) {
    lt_set_state(lt_state() & ~LT_IN_DOACROSS);
    kind += LT_KIND_ORDERED;
  }
  is_first_request[lt_thread_id()] = trips && (lt_loop_threads() > 1 || lt_thread_num() == 0);
  if (lt_loop_threads() == 1)
    return;
  lt_barrier(); /* others may still be in a loop with `nowait` */
  if (lt_thread_id() == 0)
    init_loop(kind, base, trips, chunk);
  lt_barrier();
}

static struct lt_span chunk_at(uint64_t first, uint64_t size) {
  return (struct lt_span){first, first < loop.trips ? LT_MIN(size, loop.trips - first) : 0};
}

static struct lt_span static_chunk(uint64_t index) {
  if (loop.chunk)
    return chunk_at(index * loop.chunk, loop.chunk);
  if (index >= lt_num_threads())
    return (struct lt_span){0};
  return lt_even_share(loop.trips, (uint32_t)index, lt_num_threads());
}

static struct lt_span guided_chunk(void) {
  uint64_t first = LT_ATOMIC(WRKGRP, load_n, &loop.next);
  for (;;) {
    uint64_t share = lt_divide_up(loop.trips - first, lt_num_threads());
    struct lt_span span = chunk_at(first, LT_MAX(share, loop.chunk));
    if (!span.count || LT_CAS(WRKGRP, &loop.next, &first, first + span.count))
      return span;
  }
}

/* Lanes in lockstep cannot wait for each other inside an iteration. So the chunks of an ordered
 * loop run one at a time, and in each round all threads but one get an empty chunk. */
static bool next_ordered_chunk(struct lt_span *span) {
  uint64_t turn = loop.next;
  *span = static_chunk(turn);
  bool has_more = span->count;
  lt_barrier();
  if (turn % lt_num_threads() == lt_thread_id())
    loop.next = turn + 1;
  else
    span->count = 0;
  return has_more;
}

/* Returns false when the caller has no more chunks. The bounds are inclusive. */
static bool next_chunk(int32_t *has_last, uint64_t *lower, uint64_t *upper) {
  bool is_first = is_first_request[lt_thread_id()];
  is_first_request[lt_thread_id()] = false;
  if (lt_loop_threads() == 1) {
    *has_last |= is_first;
    return is_first;
  }
  struct lt_span span;
  if (lt_is_loop_ordered) {
    lt_barrier();
    if (!next_ordered_chunk(&span))
      return false;
  } else {
    if (loop.schedule == LT_DYNAMIC)
      span = chunk_at(LT_ATOMIC(WRKGRP, fetch_add, &loop.next, loop.chunk), loop.chunk);
    else if (loop.schedule == LT_GUIDED)
      span = guided_chunk();
    else if (is_first)
      span = static_chunk(lt_thread_id());
    else
      span = chunk_at(*lower - loop.base + lt_num_threads() * loop.chunk, loop.chunk);
    if (!span.count)
      return false;
  }
  *lower = span.count ? loop.base + span.first : 1;
  *upper = span.count ? *lower + span.count - 1 : 0;
  *has_last |= span.count && span.first + span.count == loop.trips;
  return true;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define DEFINE_DISPATCH(suffix, type, signed_type, largest)                                       \
  void __kmpc_dispatch_init_##suffix(LT_LOC_GTID, int32_t kind, type lower, type upper,           \
                                     signed_type step LT_UNUSED, signed_type chunk) {             \
    begin_loop(kind, (uint64_t)lower, upper < lower ? 0 : (uint64_t)upper - (uint64_t)lower + 1,  \
               chunk);                                                                            \
  }                                                                                               \
  int32_t __kmpc_dispatch_next_##suffix(LT_LOC_GTID, int32_t *has_last, type *lower, type *upper, \
                                        signed_type *step) {                                      \
    uint64_t bounds[] = {(uint64_t)lower[0], (uint64_t)upper[0]};                                 \
    bool has_more = next_chunk(has_last, &bounds[0], &bounds[1]);                                 \
    *lower = (type)bounds[0];                                                                     \
    *upper = (type)bounds[1];                                                                     \
    *step = 1;                                                                                    \
    return has_more;                                                                              \
  }                                                                                               \
  void __kmpc_dispatch_fini_##suffix(LT_LOC_GTID) {}
LT_EACH_COUNTER(DEFINE_DISPATCH)
// NOLINTEND(bugprone-macro-parentheses)

void __kmpc_dispatch_deinit(LT_LOC_GTID) {}
