/* Sends text to the host, which formats and prints it, through the output buffer or the abort
 * record. protocol.h describes the encoding. */
#include <gpuintrin.h>

#include "device/services/services.h"

struct writer {
  char *to;
  size_t room, size;
};

static void put_number(struct writer *writer, uint64_t bits) {
  if (writer->size + sizeof bits <= writer->room)
    *(uint64_t *)(writer->to + writer->size) = bits;
  writer->size += sizeof bits;
}

static void put_string(struct writer *writer, const char *text, size_t longest) {
  for (bool has_ended = false; !has_ended;) {
    uint64_t word = 0;
    for (int shift = 0; shift < 64 && !has_ended; shift += 8) {
      has_ended = !longest-- || !*text;
      word |= has_ended ? 0 : (uint64_t)(unsigned char)*text++ << shift;
    }
    put_number(writer, word);
  }
}

/* Returns the precision of a %s conversion, or SIZE_MAX if it has none. A string with a precision
 * need not have a terminating zero. */
static size_t precision_of(const char *at, const char *end, int last_star) {
  while (at < end && *at != '.')
    at++;
  if (at == end)
    return SIZE_MAX;
  if (at[1] == '*')
    return last_star < 0 ? SIZE_MAX : (size_t)last_star;
  size_t precision = 0;
  for (at++; *at >= '0' && *at <= '9'; at++)
    precision = precision * 10 + (size_t)(*at - '0');
  return precision;
}

LT_NOINLINE size_t lt_encode_piece(char *to, size_t room, const char *format, va_list list) {
  struct writer writer = {to, room, 0};
  va_list values;
  va_copy(values, list);
  put_string(&writer, format, SIZE_MAX);
  for (const char *at = format; *at;) {
    if (*at != '%') {
      at++;
      continue;
    }
    struct lt_gpu_conversion conversion = lt_gpu_read_conversion(at);
    int star = 0;
    for (unsigned i = 0; i < conversion.stars; i++)
      put_number(&writer, (uint64_t)(star = va_arg(values, int)));
    if (conversion.letter == 's') {
      const char *text = va_arg(values, const char *);
      put_string(&writer, text ? text : "(null)", precision_of(at, conversion.modifier, star));
    } else if (lt_gpu_is_among(conversion.letter, LT_GPU_REAL_LETTERS)) {
      put_number(&writer, __builtin_bit_cast(uint64_t, va_arg(values, double)));
    } else if (lt_gpu_is_among(conversion.letter, LT_GPU_INTEGER_LETTERS)) {
      bool is_wide = conversion.is_wide || lt_gpu_is_among(conversion.letter, "pn");
      put_number(&writer, is_wide ? va_arg(values, uint64_t) : (uint64_t)va_arg(values, int));
    }
    at = conversion.end;
  }
  va_end(values);
  return writer.size;
}

/* A thread's progress towards getting room for a record. */
struct reservation {
  enum { TRYING, WAITING_FOR_HOST, WAITING_FOR_THREAD, DONE } step;
  uint64_t *pieces; /* null if the record is lost */
};

/* Takes one step of the exchange that protocol.h describes, and never waits. */
static struct reservation reserve(struct lt_gpu_output *output, struct reservation so_far,
                                  uint64_t whole) {
  uint64_t capacity = LT_ATOMIC(SYSTEM, load_n, &output->capacity);
  bool is_drained = capacity & LT_GPU_IS_DRAINED;
  capacity &= ~(uint64_t)LT_GPU_IS_DRAINED;
  char *records = (char *)(output + 1);
  uint64_t *request = (uint64_t *)(records + capacity);
  if (so_far.step == TRYING) {
    uint64_t at = LT_ATOMIC(SYSTEM, fetch_add, &output->reserved, whole);
    if (at + whole <= capacity)
      return (struct reservation){DONE, (uint64_t *)(records + at) + 1};
    so_far.step = at <= capacity ? WAITING_FOR_HOST : WAITING_FOR_THREAD;
    if (is_drained && whole > capacity)
      lt_fail("one call prints %zu bytes, and the output buffer holds only %zu", (size_t)whole,
              (size_t)capacity);
    if (is_drained && at <= capacity)
      LT_ATOMIC(SYSTEM, store_n, request, at + 1);
  } else if (so_far.step == WAITING_FOR_THREAD) {
    so_far.step = LT_ATOMIC(SYSTEM, load_n, &output->reserved) <= capacity ? TRYING : so_far.step;
  } else if (!LT_ATOMIC(SYSTEM, load_n, request)) {
    LT_SYSTEM_FENCE();
    LT_ATOMIC(SYSTEM, exchange_n, &output->reserved, 0);
    so_far.step = TRYING;
  }
  LT_SYSTEM_FENCE();
  lt_pause();
  return is_drained || so_far.step == TRYING ? so_far : (struct reservation){DONE, NULL};
}

/* Adds a record of `size` bytes, from `format` and `values`, or else from `pieces`. The ballot
 * keeps the writing inside the loop, so that lanes in lockstep do not wait for room while their
 * neighbours' records are unfinished. */
LT_INLINE bool add_record(size_t size, const char *format, va_list values, const char *pieces) {
  struct lt_gpu_output *output = LT_SERVICE(output);
  (void)*(const volatile char *)LT_GPU_NEEDS(draining);
  struct reservation own = {output ? TRYING : DONE, NULL};
  for (uint64_t lanes = __gpu_lane_mask(); __gpu_ballot(lanes, own.step != DONE);) {
    if (own.step == DONE)
      continue;
    own = reserve(output, own, sizeof(uint64_t) + size);
    if (!own.pieces)
      continue;
    if (format)
      lt_encode_piece((char *)own.pieces, size, format, values);
    for (size_t i = 0; pieces && i < size / sizeof(uint64_t); i++)
      own.pieces[i] = ((const uint64_t *)pieces)[i];
    LT_SYSTEM_FENCE();
    LT_ATOMIC(SYSTEM, store_n, &own.pieces[-1], sizeof(uint64_t) + size);
  }
  return own.pieces;
}

LT_NOINLINE bool lt_print_pieces(const char *pieces, size_t size) {
  return add_record(size, NULL, NULL, pieces);
}

LT_NOINLINE bool lt_vprint(const char *format, va_list values) {
  return add_record(lt_encode_piece(NULL, 0, format, values), format, values, NULL);
}

bool lt_print(const char *format, ...) {
  va_list values;
  va_start(values, format);
  bool is_printed = lt_vprint(format, values);
  va_end(values);
  return is_printed;
}

/* A trap ends all threads, so every aborting thread waits until the record has been written. */
LT_NOINLINE void lt_abort(enum lt_gpu_abort_state state, int exit_status, const char *format, ...) {
  struct lt_gpu_abort_record *record = LT_SERVICE(abort_record);
  static uint32_t claim; /* on the device: not every bus supports atomics on host memory */
  uint32_t expected = LT_GPU_RUNNING;
  if (record && LT_CAS(DEVICE, &claim, &expected, LT_GPU_WRITING)) {
    va_list values;
    va_start(values, format);
    record->size = lt_encode_piece(record->piece, sizeof record->piece, format, values);
    va_end(values);
    record->exit_status = exit_status;
    record->team = lt_block_id();
    record->thread = lt_thread_id();
    LT_SYSTEM_FENCE();
    LT_ATOMIC(SYSTEM, store_n, &record->state, state);
    LT_SYSTEM_FENCE();
    LT_ATOMIC(DEVICE, store_n, &claim, state);
  }
  if (LT_LANES_IN_LOCKSTEP)
    __gpu_sync_lane(__gpu_lane_mask());
  while (LT_ATOMIC(DEVICE, load_n, &claim) == LT_GPU_WRITING)
    lt_pause();
  __builtin_trap();
}

void __kmpc_error(const void *loc LT_UNUSED, int32_t severity, const char *message) {
  enum { WARNING = 1 };
  if (severity != WARNING)
    lt_fail("error directive: %s", message ? message : "no message");
  lt_print("warning from an error directive: %s\n", message ? message : "no message");
}
