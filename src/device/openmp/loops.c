/* Implements the loops that have a static schedule, over threads or over teams, and flang's entry
 * points for all loops. */
#include <gpuintrin.h>

#include "device/fortran_loops.h"
#include "device/openmp/loops.h"

/* The caller's share of a loop. It runs `span`, then the same span `stride` iterations later, and
 * so on to the loop's end. */
struct share {
  struct lt_span span;
  uint64_t stride;
  bool has_last;
};

/* Returns a share of one span. Its stride leads just past the loop's end, so the counter cannot
 * overflow. Using one formula for the stride, even where it yields 0, lets the optimiser see that
 * the caller's outer loop runs once. */
LT_INLINE struct share single_span(struct lt_span span, uint64_t trips) {
  uint64_t first = span.count ? span.first : trips;
  return (struct share){
      {first, span.count}, trips - first, span.count && first + span.count == trips};
}

LT_INLINE struct share in_blocks(uint64_t trips, uint32_t part, uint32_t parts) {
  return single_span(lt_even_share(trips, part, parts), trips);
}

/* `headroom` is how far the counter can go beyond the last iteration. */
LT_INLINE struct share in_chunks(uint64_t trips, uint64_t headroom, uint64_t chunk, uint32_t part,
                                 uint32_t parts) {
  uint64_t first, stride;
  bool overflows = __builtin_mul_overflow(chunk, parts, &stride);
  if (__builtin_expect(!overflows && stride <= headroom, true))
    return (struct share){
        {chunk * part, chunk}, stride, trips && (trips - 1) / chunk % parts == part};
  /* An early return for an empty share here is miscompiled by clang 22 for AMD. */
  first = __builtin_mul_overflow(chunk, part, &first) ? trips : LT_MIN(first, trips);
  if (overflows || stride >= trips)
    return single_span((struct lt_span){first, LT_MIN(chunk, trips - first)}, trips);
  /* The counter of a default schedule would overflow, so deal the loop out in blocks. With chunks
   * of one iteration the compiler may ignore the span's end, so the first part gets the whole loop.
   */
  if (chunk > 1)
    return in_blocks(trips, part, parts);
  return part ? single_span((struct lt_span){0}, trips) : (struct share){{0, 1}, 1, true};
}

/* Without `dist_schedule`, clang asks for team chunks of one iteration for each thread, and opens a
 * parallel region for each chunk. If the region has a reduction, that costs far more than the
 * iteration does. So each team then gets all its chunks as one contiguous span. */
LT_INLINE struct share default_team_chunks(uint64_t trips, uint64_t headroom, uint64_t chunk) {
  bool reduces = lt_kernel->record_size > 0 && lt_kernel->mode == TGT_MODE_SPMD;
  if (!reduces || chunk == 1)
    return in_chunks(trips, headroom, chunk, lt_block_id(), lt_block_count());
  struct lt_span rows = lt_even_share(lt_divide_up(trips, chunk), lt_block_id(), lt_block_count());
  uint64_t first = rows.first * chunk;
  return single_span((struct lt_span){first, LT_MIN(rows.count * chunk, trips - first)}, trips);
}

LT_INLINE struct share choose_share(int32_t kind, uint64_t trips, uint64_t headroom,
                                    int64_t asked) {
  uint64_t chunk = asked > 0 ? (uint64_t)asked : 1;
  if (lt_state() & LT_IN_DOACROSS && lt_thread_num())
    return single_span((struct lt_span){0}, trips);
  if (kind & LT_KIND_SATURATES) /* any stride that fits in the counter will do */
    headroom = LT_MAX(headroom, trips);
  switch (lt_loop_kind(kind)) {
  case LT_KIND_TEAM_CHUNKS:
    return kind & LT_KIND_IS_DEFAULT
               ? default_team_chunks(trips, headroom, chunk)
               : in_chunks(trips, headroom, chunk, lt_block_id(), lt_block_count());
  case LT_KIND_TEAM_BLOCKS:
    return in_blocks(trips, lt_block_id(), lt_block_count());
  case LT_KIND_CHUNKS:
  case LT_KIND_SIMD_CHUNKS:
    return in_chunks(trips, headroom, chunk, lt_thread_num(), lt_loop_threads());
  default:
    return in_blocks(trips, lt_thread_num(), lt_loop_threads());
  }
}

/* The headroom that is assumed for a 64-bit counter: no loop that comes near its end would ever
 * finish. Given that, and that other trip counts fit in 32 bits, the optimiser can drop 64-bit
 * divisions, which cost registers on a GPU. */
#define WIDE_HEADROOM ((uint64_t)1 << 62)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define DEFINE_INIT(name, type, signed_type, largest)                                      \
  LT_ALWAYS_INLINE void name(LT_LOC_GTID, int32_t kind, int32_t *has_last, type *lower,    \
                             type *upper, signed_type *stride, signed_type step LT_UNUSED, \
                             signed_type chunk) {                                          \
    uint64_t base = (uint64_t)*lower;                                                      \
    uint64_t trips = *upper < *lower ? 0 : (uint64_t)*upper - base + 1;                    \
    uint64_t headroom =                                                                    \
        sizeof(type) == 8 ? WIDE_HEADROOM : (uint64_t)(largest) - (uint64_t)*upper;        \
    struct share share =                                                                   \
        choose_share(kind, sizeof(type) == 8 ? trips : (uint32_t)trips, headroom, chunk);  \
    *lower = (type)(base + share.span.first);                                              \
    *upper = (type)(base + share.span.first + share.span.count - 1);                       \
    *stride = (signed_type)share.stride;                                                   \
    *has_last = share.has_last;                                                            \
  }
#define DEFINE_INITS(suffix, ...)                           \
  DEFINE_INIT(__kmpc_for_static_init_##suffix, __VA_ARGS__) \
  DEFINE_INIT(__kmpc_distribute_static_init_##suffix, __VA_ARGS__)
LT_EACH_COUNTER(DEFINE_INITS)

void __kmpc_for_static_fini(LT_LOC_GTID) {}
void __kmpc_distribute_static_fini(LT_LOC_GTID) {}

/* A `doacross` loop runs one iteration at a time and in order, so every dependence is already
 * met. */
void __kmpc_doacross_init(LT_LOC_GTID, int32_t depth LT_UNUSED, const void *bounds LT_UNUSED) {
  lt_set_state(lt_state() | LT_IN_DOACROSS);
}
void __kmpc_doacross_wait(LT_LOC_GTID, const int64_t *iteration LT_UNUSED) {}
void __kmpc_doacross_post(LT_LOC_GTID, const int64_t *iteration LT_UNUSED) {}
void __kmpc_doacross_fini(LT_LOC_GTID) { lt_set_state(lt_state() & ~LT_IN_DOACROSS); }

/* flang passes the loop's body to the runtime, which also supplies the barrier after a `do`. A
 * chunk size of 0 means the default, and the last argument holds the bits of fortran_loops.h. Those
 * arguments are constants, so only one of the paths below remains in a kernel. */

/* Runs the statement for each index below `end` in the chunks of `part`. */
#define EACH_OWN(index, end, chunk, part, parts)                             \
  for (uint64_t index##_at = (uint64_t)(part) * (chunk); index##_at < (end); \
       index##_at += (uint64_t)(parts) * (chunk))                            \
    for (uint64_t index = index##_at; index < index##_at + (chunk) && index < (end); index++)

void __kmpc_dispatch_init_8u(LT_LOC_GTID, int32_t kind, uint64_t lower, uint64_t upper,
                             int64_t step, int64_t chunk);
int32_t __kmpc_dispatch_next_8u(LT_LOC_GTID, int32_t *has_last, uint64_t *lower, uint64_t *upper,
                                int64_t *step);

/* Returns clang's number for the schedule that the clauses ask for. */
LT_INLINE int32_t kind_of(uint8_t clauses, uint64_t chunk) {
  int schedule = clauses & LT_LOOP_SCHEDULE;
  int32_t kind = schedule == LT_LOOP_DYNAMIC            ? LT_KIND_DYNAMIC
                 : schedule == LT_LOOP_GUIDED           ? LT_KIND_GUIDED
                 : schedule == LT_LOOP_RUNTIME          ? LT_KIND_RUNTIME
                 : schedule == LT_LOOP_STATIC && !chunk ? LT_KIND_BLOCKS
                                                        : LT_KIND_CHUNKS;
  return clauses & LT_LOOP_ORDERED ? kind + LT_KIND_ORDERED : kind;
}

#define DEFINE_LOOPS(suffix, type, signed_type, largest)                                           \
  LT_INLINE void run_on_threads_##suffix(void (*body)(type, void *), void *argument,               \
                                         struct lt_span span, uint64_t chunk, uint8_t clauses) {   \
    int32_t kind = kind_of(clauses, chunk), has_last = false;                                      \
    if (kind == LT_KIND_CHUNKS || kind == LT_KIND_BLOCKS) {                                        \
      uint32_t thread = lt_thread_num(), size = lt_num_threads();                                  \
      if (kind == LT_KIND_BLOCKS) {                                                                \
        struct lt_span own = lt_even_share(span.count, thread, size);                              \
        span = (struct lt_span){span.first + own.first, own.count};                                \
        thread = 0, size = 1;                                                                      \
      }                                                                                            \
      EACH_OWN(i, span.count, LT_MAX(chunk, 1), thread, size)                                      \
      body((type)(span.first + i), argument);                                                      \
      return;                                                                                      \
    }                                                                                              \
    uint64_t lower = 1, upper = span.count;                                                        \
    __kmpc_dispatch_init_8u(NULL, 0, kind, lower, upper, 1, (int64_t)LT_MAX(chunk, 1));            \
    for (int64_t step; __kmpc_dispatch_next_8u(NULL, 0, &has_last, &lower, &upper, &step);)        \
      for (uint64_t i = lower; i <= upper; i++)                                                    \
        body((type)(span.first + i - 1), argument);                                                \
  }                                                                                                \
  LT_ALWAYS_INLINE void __kmpc_for_static_loop_##suffix(                                           \
      const void *loc LT_UNUSED, void (*body)(type, void *), void *argument, type trips,           \
      type threads LT_UNUSED, type chunk, uint8_t clauses) {                                       \
    run_on_threads_##suffix(body, argument, (struct lt_span){0, (uint64_t)trips}, (uint64_t)chunk, \
                            clauses);                                                              \
    if (!(clauses & LT_LOOP_NOWAIT))                                                               \
      lt_barrier();                                                                                \
  }                                                                                                \
  LT_ALWAYS_INLINE void __kmpc_distribute_static_loop_##suffix(                                    \
      const void *loc LT_UNUSED, void (*body)(type, void *), void *argument, type trips,           \
      type chunk, uint8_t clauses) {                                                               \
    bool is_block = clauses & LT_LOOP_STATIC_TEAMS && !chunk;                                      \
    struct lt_span span = is_block                                                                 \
                              ? lt_even_share((uint64_t)trips, lt_block_id(), lt_block_count())    \
                              : (struct lt_span){0, (uint64_t)trips};                              \
    EACH_OWN(i, span.count, LT_MAX((uint64_t)chunk, 1), is_block ? 0 : lt_block_id(),              \
             is_block ? 1 : lt_block_count())                                                      \
    body((type)(span.first + i), argument);                                                        \
  }                                                                                                \
  LT_ALWAYS_INLINE void __kmpc_distribute_for_static_loop_##suffix(                                \
      const void *loc LT_UNUSED, void (*body)(type, void *), void *argument, type trips,           \
      type threads LT_UNUSED, type team_chunk, type chunk, uint8_t clauses) {                      \
    uint64_t all = (uint64_t)trips, width = (uint64_t)team_chunk, size = lt_num_threads();         \
    if (!(clauses & LT_LOOP_STATIC_TEAMS) &&                                                       \
        kind_of(clauses, (uint64_t)chunk) == LT_KIND_CHUNKS) {                                     \
      EACH_OWN(i, all, LT_MAX((uint64_t)chunk, 1), lt_block_id() * size + lt_thread_num(),         \
               lt_block_count() * size)                                                            \
      body((type)i, argument);                                                                     \
      return;                                                                                      \
    }                                                                                              \
    struct lt_span span = width ? (struct lt_span){lt_block_id() * width, width}                   \
                                : lt_even_share(all, lt_block_id(), lt_block_count());             \
    for (; span.first < all; span.first += width ? lt_block_count() * width : all) {               \
      span.count = LT_MIN(span.count, all - span.first);                                           \
      run_on_threads_##suffix(body, argument, span, (uint64_t)chunk, clauses);                     \
    }                                                                                              \
  }
LT_EACH_COUNTER(DEFINE_LOOPS)
// NOLINTEND(bugprone-macro-parentheses)
