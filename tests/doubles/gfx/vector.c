/* Runs a vector instruction: gathers its sources, applies the operation, and stores the result. */
#include "vector.h"

#define SPREAD(n) {-((n) & 1u), -((n) >> 1 & 1u), -((n) >> 2 & 1u), -((n) >> 3 & 1u)}
#define SPREAD_4(n) SPREAD(n), SPREAD((n) + 1), SPREAD((n) + 2), SPREAD((n) + 3)
const uint32_t gfx_spread[16][4] = {SPREAD_4(0), SPREAD_4(4), SPREAD_4(8), SPREAD_4(12)};

static unsigned first_bit_of(enum part part) { return part < WORD_0 ? part * 8 : part % 2 * 16; }
static unsigned width_of(enum part part) { return part < WORD_0 ? 8 : 16; }

static void fill(uint32_t *to, uint32_t value, size_t count) {
  for (size_t first = 0; first < count; first += 4)
    for (size_t i = 0; i < 4; i++)
      to[first + i] = value;
}

static void flush_denormals(uint32_t *values, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (!(values[i] & 0x7f800000))
      values[i] &= 0x80000000;
}

static void modify(const struct source *source, uint32_t *values, size_t count) {
  if (source->part != DWORD) {
    unsigned first = first_bit_of(source->part), width = width_of(source->part);
    for (size_t i = 0; i < count; i++)
      values[i] = source->sign_extends ? (uint32_t)signed_bits(values[i], first, width)
                                       : bits(values[i], first, width);
  }
  for (size_t i = 0; source->widens && i < count; i++)
    values[i] = float_bits((float)gfx_from_half(values[i]));

  uint32_t sign = source->type == F16 ? 0x8000 : 0x80000000;
  uint32_t kept = source->absolute ? ~sign : UINT32_MAX, flipped = source->negates ? sign : 0;
  uint32_t *top = values + (source->type == F64 ? LANES : 0);
  for (size_t first = 0; first < count; first += 4)
    for (size_t i = 0; i < 4; i++)
      top[first + i] = (top[first + i] & kept) ^ flipped;
}

/* Returns the lanes that may store a result. */
static uint64_t shuffle(const struct wave *wave, const struct vector_fields *fields, row to[2]) {
  const struct source *source = &fields->sources[0][0];
  uint64_t exec = pair_at(wave, EXEC), enabled = 0;
  for (int lane = 0; lane < LANES; lane++) {
    int from = gfx_dpp_lane(bits(fields->dpp, 8, 9), lane);
    bool exists = from >= 0 && bits(exec, from, 1);
    for (unsigned i = 0; i < words_of(source->type); i++)
      to[i][lane] = exists ? wave->vectors[source->operand.index + i][from] : 0;
    if ((exists || bits(fields->dpp, 19, 1)) && bits(fields->dpp, 28 + lane / 16, 1) &&
        bits(fields->dpp, 24 + lane / 4 % 4, 1))
      enabled |= 1ull << lane;
  }
  return exec & enabled;
}

/* Returns the source's register if it can be used as it is, and otherwise fills and returns
 * `copy`. */
static const uint32_t *gather(const struct wave *wave, const struct source *source, size_t count,
                              bool flushes, bool is_copied, row copy[2]) {
  flushes &= source->type == F32;
  if (source->operand.kind != VECTOR) {
    uint64_t value = scalar_value(wave, &source->operand);
    fill(copy[0], (uint32_t)value, count);
    if (source->type >= U64)
      fill(copy[1], (uint32_t)(value >> 32), count);
  } else if (!is_copied) {
    const void *values = wave->vectors + source->operand.index;
    if (source->is_plain && !flushes)
      return values;
    memcpy(copy, values, words_of(source->type) * sizeof(row));
  }
  if (!source->is_plain)
    modify(source, (void *)copy, count);
  if (flushes)
    flush_denormals(copy[0], count);
  return (void *)copy;
}

static void scale_and_clamp(const struct vector_fields *fields, uint32_t *values, size_t count) {
  static const double scales[] = {1, 2, 4, 0.5};
  enum type type = fields->operation->result;
  for (size_t i = 0; i < count; i++) {
    double value = type == F16   ? GET_F16(values, i)
                   : type == F32 ? GET_F32(values, i)
                                 : GET_F64(values, i);
    value *= scales[fields->scale];
    if (fields->clamps)
      value = value > 0 ? LESSER(value, 1) : 0;
    uint64_t pattern = type == F16   ? BITS_F16(value)
                       : type == F32 ? BITS_F32((float)value)
                                     : BITS_F64(value);
    values[i] = (uint32_t)pattern;
    if (type == F64)
      values[i + LANES] = (uint32_t)(pattern >> 32);
  }
}

static void place(const struct vector_fields *fields, uint32_t *values, const uint32_t *old,
                  size_t count) {
  unsigned first = first_bit_of(fields->part), width = width_of(fields->part);
  uint32_t mask = bits(UINT32_MAX, 0, width) << first;
  for (size_t i = 0; i < count; i++)
    values[i] = fields->rest == REST_SIGN ? (uint32_t)signed_bits(values[i], 0, width) << first
                                          : (values[i] << first & mask) |
                                                (fields->rest == REST_KEPT ? old[i] & ~mask : 0);
}

static uint64_t mask_of(const uint32_t *flags, size_t count) {
  uint64_t mask = 0;
  for (size_t i = count; i; i -= 4)
    mask = mask << 4 | (flags[i - 4] + flags[i - 3] * 2 + flags[i - 2] * 4 + flags[i - 1] * 8);
  return mask;
}

/* Fills `result` and `flags` for one half of the instruction. Returns the lanes that keep them. */
static uint64_t compute(struct wave *wave, const struct vector_fields *fields, int half,
                        size_t count, uint32_t *result, uint32_t *flags) {
  const struct operation *operation = fields->operation;
  bool flushes = operation->traits & FLUSHES;
  struct lanes lanes = {.count = count, .predicate = fields->predicate};
  row copies[3][2];
  uint64_t enabled = fields->has_dpp ? shuffle(wave, fields, copies[0]) : pair_at(wave, EXEC);
  if (operation->traits & READS_MASK)
    lanes.mask = scalar_value(wave, &fields->mask);
  for (int i = 0; i < 3 && operation->sources[i] != NONE; i++)
    lanes.sources[i] = gather(wave, &fields->sources[half][i], count,
                              flushes || !(wave->mode & MODE_SINGLE_DENORMAL_SOURCES),
                              i == 0 && fields->has_dpp, copies[i]);
  operation->run(&lanes, result, flags);
  if (fields->scale || fields->clamps)
    scale_and_clamp(fields, result, count);
  if (operation->result == F32 && (flushes || !(wave->mode & MODE_SINGLE_DENORMAL_RESULTS)))
    flush_denormals(result, count);
  return enabled;
}

static void check_mode(const struct wave *wave, enum type result) {
  bool flushes = (wave->mode & MODE_OTHER_DENORMALS) != MODE_OTHER_DENORMALS;
  if ((result == F32 && bits(wave->mode, 0, 2)) ||
      ((result == F16 || result == F64) && (flushes || bits(wave->mode, 2, 2))))
    gfx_stop(wave->machine, GFX_UNMODELLED, "unknown floating-point mode 0x%x", wave->mode);
}

static void run(struct wave *wave, const struct vector_fields *fields) {
  const struct operation *operation = fields->operation;
  uint64_t enabled = pair_at(wave, EXEC);
  size_t count = enabled ? (size_t)(LANES + 3 - __builtin_clzll(enabled)) & ~3u : 0;
  unsigned rows = words_of(operation->result);
  uint32_t result[2 * LANES], flags[LANES];
  if ((wave->mode & (MODE_ROUNDING | MODE_OTHER_DENORMALS)) != MODE_OTHER_DENORMALS)
    check_mode(wave, operation->result);

  for (int half = 0; half <= fields->is_packed; half++)
    enabled = compute(wave, fields, half, count, result + half * LANES, flags);
  if (fields->is_packed && operation->result > F16)
    rows = 2;
  else if (fields->is_packed)
    for (size_t i = 0; i < count; i++)
      result[i] |= result[i + LANES] << 16;
  else if (fields->part != DWORD)
    place(fields, result, wave->vectors[fields->result], count);

  for (unsigned i = 0; i < rows; i++)
    merge_row(wave->vectors[fields->result + i], result + i * LANES, enabled);
  if (operation->traits & WRITES_MASK) {
    uint64_t mask = mask_of(flags, count) & enabled;
    set_pair(wave, fields->mask_result, mask);
    if (fields->sets_exec)
      set_pair(wave, EXEC, mask);
  }
}

/* After s_set_gpr_idx_on, M0 holds an index, and a bit for each operand to which it is added. */
static void run_indexed(struct wave *wave, struct vector_fields fields) {
  uint32_t m0 = wave->scalars[M0], index = bits(m0, 0, 8);
  if (fields.is_packed)
    gfx_refuse(wave->machine, "use of register indexing");
  /* Code may index out of range where it will not use the value. Such a read gives v0, and such a
   * write is dropped. */
  unsigned count = wave->machine->kernel.vector_count;
  for (int i = 0; i < 3; i++) {
    struct source *source = &fields.sources[0][i];
    if (bits(m0, 12 + i, 1) && source->operand.kind == VECTOR) {
      unsigned number = source->operand.index + index;
      source->operand.index = number + words_of(source->type) <= count ? number : 0;
    }
  }
  if (bits(m0, 15, 1)) {
    fields.result += index;
    if (fields.result + words_of(fields.operation->result) > count)
      return;
  }
  run(wave, &fields);
}

void gfx_run_vector(struct wave *wave, struct instruction *instruction) {
  if (wave->is_indexing)
    run_indexed(wave, instruction->vector);
  else
    run(wave, &instruction->vector);
}
