/* Decodes scalar, flat, global, scratch and buffer instructions, and computes their addresses. */
#include "machine.h"

static void load_scalars(struct wave *wave, struct instruction *instruction) {
  const struct memory_fields *fields = &instruction->memory;
  uint64_t address = scalar_value(wave, &fields->base) + scalar_value(wave, &fields->offset) +
                     (uint64_t)fields->displacements[0];
  wave->machine->has_read_global = true;
  gfx_read(wave->machine, address & ~3ull, GFX_READ, &wave->scalars[fields->transfer.result],
           fields->transfer.size);
}

/* s_memtime counts at 1 GHz, and s_memrealtime at 25 MHz. */
static void read_clock(struct wave *wave, struct instruction *instruction) {
  set_pair(wave, instruction->memory.transfer.result,
           gfx_nanoseconds() / (bits(instruction->words[0], 18, 1) ? 40 : 1));
}

void gfx_decode_scalar_memory(struct machine *machine, uint32_t word) {
  struct instruction *instruction = machine->current;
  struct memory_fields *fields = &instruction->memory;
  uint32_t opcode = bits(word, 18, 8), extra = instruction->words[1];
  if (opcode >= 0x20 && opcode <= 0x23) {
    instruction->run = gfx_run_fence;
  } else if (opcode == 0x24 || opcode == 0x25) {
    fields->transfer.result = gfx_scalar_register(machine, bits(word, 6, 7), 2);
    instruction->run = read_clock;
  } else if (opcode <= 4) {
    fields->transfer.result = gfx_scalar_register(machine, bits(word, 6, 7), 1u << opcode);
    fields->transfer.size = 4 << opcode;
    fields->base = gfx_operand(machine, bits(word, 0, 6) * 2, U64);
    if (bits(word, 17, 1))
      fields->displacements[0] = signed_bits(extra, 0, 21);
    if (bits(word, 14, 1) || !bits(word, 17, 1))
      fields->offset = gfx_operand(machine, bits(extra, bits(word, 14, 1) ? 25 : 0, 7), U32);
    instruction->run = load_scalars;
  } else {
    gfx_refuse(machine, "instruction");
  }
}

/* Flat and buffer instructions number these alike. */
static struct transfer transfer_of(struct machine *machine, unsigned opcode, bool returns) {
  static const struct {
    uint8_t kind, size, is_signed, half;
  } plain[] = {
      {LOAD, 1, false, WHOLE},      {LOAD, 1, true, WHOLE},     {LOAD, 2, false, WHOLE},
      {LOAD, 2, true, WHOLE},       {LOAD, 4, false, WHOLE},    {LOAD, 8, false, WHOLE},
      {LOAD, 12, false, WHOLE},     {LOAD, 16, false, WHOLE},   {STORE, 1, false, WHOLE},
      {STORE, 1, false, HIGH_HALF}, {STORE, 2, false, WHOLE},   {STORE, 2, false, HIGH_HALF},
      {STORE, 4, false, WHOLE},     {STORE, 8, false, WHOLE},   {STORE, 12, false, WHOLE},
      {STORE, 16, false, WHOLE},    {LOAD, 1, false, LOW_HALF}, {LOAD, 1, false, HIGH_HALF},
      {LOAD, 1, true, LOW_HALF},    {LOAD, 1, true, HIGH_HALF}, {LOAD, 2, false, LOW_HALF},
      {LOAD, 2, false, HIGH_HALF}};
  static const uint8_t floating[] = {ATOMIC_FLOAT_ADD, ATOMIC_HALVES_ADD, ATOMIC_FLOAT_ADD,
                                     ATOMIC_FLOAT_MIN, ATOMIC_FLOAT_MAX};
  unsigned i = opcode - 0x10;
  if (i < sizeof plain / sizeof *plain)
    return (struct transfer){.kind = plain[i].kind,
                             .size = plain[i].size,
                             .is_signed = plain[i].is_signed,
                             .half = plain[i].half};
  struct transfer transfer = {.kind = ATOMIC, .size = opcode >= 0x4f ? 8 : 4, .returns = returns};
  if (opcode >= 0x40 && opcode % 32 <= ATOMIC_DECREMENT)
    transfer.atomic = opcode % 32;
  else if (opcode >= 0x4d && opcode <= 0x51 &&
           machine->processor >= (opcode < 0x4f ? GFX908 : GFX90A))
    transfer.atomic = floating[opcode - 0x4d];
  else
    gfx_refuse(machine, "instruction");
  return transfer;
}

void gfx_set_transfer_registers(struct machine *machine, struct transfer *transfer, unsigned data,
                                unsigned second_data, unsigned result, bool accumulates) {
  unsigned count = (transfer->size + 3u) / 4;
  bool has_second = transfer->atomic == ATOMIC_COMPARE_SWAP || transfer->atomic == ATOMIC_MASK_OR;
  if (accumulates && machine->processor < GFX90A)
    gfx_refuse(machine, "modifier");
  if (transfer->kind != LOAD) {
    transfer->data = gfx_vector_register(machine, data, count, accumulates);
    transfer->second_data =
        gfx_vector_register(machine, has_second ? second_data : data, count, accumulates);
  }
  if (transfer->kind == LOAD || transfer->returns)
    transfer->result = gfx_vector_register(machine, result, count, accumulates);
}

static uint32_t lane_value(const struct wave *wave, const struct operand *operand, size_t lane) {
  return operand->kind == VECTOR ? wave->vectors[operand->index][lane] : 0;
}

/* Whether every active lane has the same value in that register. A lane must be active. */
static bool is_uniform(const struct wave *wave, unsigned number, uint64_t exec, uint32_t *value) {
  const uint32_t *values = wave->vectors[number];
  uint32_t first = values[__builtin_ctzll(exec)], differences[4] = {0};
  for (; exec; exec >>= 4, values += 4)
    for (int i = 0; i < 4; i++)
      differences[i] |= (values[i] ^ first) & gfx_spread[exec & 15][i];
  *value = first;
  return !(differences[0] | differences[1] | differences[2] | differences[3]);
}

static void run_private(struct wave *wave, const struct memory_fields *fields, uint32_t base) {
  uint64_t exec = pair_at(wave, EXEC), addresses[LANES];
  uint32_t common = 0;
  base += (uint32_t)fields->displacements[0];
  if (!exec)
    return;
  if ((fields->offset.kind != VECTOR || is_uniform(wave, fields->offset.index, exec, &common)) &&
      gfx_transfer_rows(wave, &fields->transfer, base + common))
    return;
  EACH_ACTIVE_LANE(lane, exec) { addresses[lane] = base + lane_value(wave, &fields->offset, lane); }
  gfx_transfer(wave, &fields->transfer, PRIVATE, addresses, exec);
}

static void run_scratch(struct wave *wave, struct instruction *instruction) {
  gfx_check_flat_scratch(wave);
  run_private(wave, &instruction->memory, (uint32_t)scalar_value(wave, &instruction->memory.base));
}

static void run_addressed(struct wave *wave, const struct memory_fields *fields, enum space space) {
  uint64_t exec = pair_at(wave, EXEC), addresses[LANES];
  uint64_t base = scalar_value(wave, &fields->base) + (uint64_t)fields->displacements[0];
  const uint32_t *low = wave->vectors[fields->offset.index];
  const uint32_t *high = wave->vectors[fields->offset.index + fields->is_wide];
  uint64_t high_mask = fields->is_wide ? UINT64_MAX : 0;
  for (size_t first = 0; first < LANES && exec >> first; first += 4)
    for (size_t i = 0; i < 4; i++)
      addresses[first + i] =
          base + (low[first + i] | ((uint64_t)high[first + i] << 32 & high_mask));
  gfx_transfer(wave, &fields->transfer, space, addresses, exec);
}

static void run_global(struct wave *wave, struct instruction *instruction) {
  run_addressed(wave, &instruction->memory, GLOBAL);
}

/* Unoptimised code accesses all its local variables this way, so the case has a fast path. */
static void run_flat(struct wave *wave, struct instruction *instruction) {
  const struct memory_fields *fields = &instruction->memory;
  uint64_t exec = pair_at(wave, EXEC);
  uint32_t high;
  if (exec && is_uniform(wave, fields->offset.index + 1, exec, &high) &&
      high == wave->machine->dispatch->private_aperture >> 32)
    run_scratch(wave, instruction);
  else
    run_addressed(wave, fields, FLAT);
}

void gfx_decode_flat(struct machine *machine, uint32_t word) {
  enum { FLAT_SEGMENT, SCRATCH_SEGMENT, GLOBAL_SEGMENT, NO_SCALAR = 0x7f };
  struct instruction *instruction = machine->current;
  struct memory_fields *fields = &instruction->memory;
  uint32_t extra = instruction->words[1], segment = bits(word, 14, 2), data = bits(extra, 8, 8);
  bool has_base = segment != FLAT_SEGMENT && bits(extra, 16, 7) != NO_SCALAR;
  bool has_offset = segment != SCRATCH_SEGMENT || !has_base;
  if (segment == SCRATCH_SEGMENT && machine->processor == GFX942)
    has_offset = bits(word, 13, 1);
  else if (bits(word, 13, 1) || segment > GLOBAL_SEGMENT)
    gfx_refuse(machine, "modifier");

  fields->transfer = transfer_of(machine, bits(word, 18, 7), bits(word, 16, 1));
  gfx_set_transfer_registers(machine, &fields->transfer, data, data + fields->transfer.size / 4,
                             bits(extra, 24, 8), bits(extra, 23, 1));
  fields->is_wide = segment != SCRATCH_SEGMENT && !has_base;
  fields->displacements[0] =
      segment == FLAT_SEGMENT ? (int32_t)bits(word, 0, 12) : signed_bits(word, 0, 13);
  if (has_base)
    fields->base = gfx_operand(machine, bits(extra, 16, 7), segment == GLOBAL_SEGMENT ? U64 : U32);
  if (has_offset)
    fields->offset =
        gfx_operand(machine, FIRST_VECTOR + bits(extra, 0, 8), fields->is_wide ? U64 : U32);
  instruction->run = segment == FLAT_SEGMENT      ? run_flat
                     : segment == SCRATCH_SEGMENT ? run_scratch
                                                  : run_global;
}

/* The only buffer that is modelled is the wave's scratch. Its base and scalar offset count the
 * bytes of all lanes together. */
static void run_buffer(struct wave *wave, struct instruction *instruction) {
  const struct memory_fields *fields = &instruction->memory;
  uint32_t offset = (uint32_t)scalar_value(wave, &fields->base);
  if (pair_at(wave, fields->resource) != (SCRATCH_BASE + scratch_offset_of(wave)) + (1ull << 63) ||
      offset % (LANES * 4))
    gfx_stop(wave->machine, GFX_UNMODELLED, "a buffer that is not the wave's scratch");
  run_private(wave, fields, offset / LANES);
}

void gfx_decode_buffer(struct machine *machine, uint32_t word) {
  struct instruction *instruction = machine->current;
  struct memory_fields *fields = &instruction->memory;
  uint32_t opcode = bits(word, 18, 7), extra = instruction->words[1], data = bits(extra, 8, 8);
  if (opcode == 0x28 || opcode == 0x29 || opcode == 0x3e || opcode == 0x3f) {
    instruction->run = gfx_run_fence;
    return;
  }
  fields->transfer = transfer_of(machine, opcode, bits(word, 14, 1));
  if (bits(word, 13, 1) || bits(word, 16, 1))
    gfx_refuse(machine, "modifier");
  gfx_set_transfer_registers(machine, &fields->transfer, data, data + fields->transfer.size / 4,
                             data, bits(extra, 23, 1));
  fields->resource = gfx_scalar_register(machine, bits(extra, 16, 5) * 4, 4);
  fields->base = gfx_operand(machine, bits(extra, 24, 8), U32);
  fields->displacements[0] = (int32_t)bits(word, 0, 12);
  if (bits(word, 12, 1))
    fields->offset = gfx_operand(machine, FIRST_VECTOR + bits(extra, 0, 8), U32);
  instruction->run = run_buffer;
}
