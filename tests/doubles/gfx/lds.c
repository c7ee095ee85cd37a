/* Runs the DS instructions: LDS transfers, and the permutations that share their encoding. */
#include "machine.h"

enum { DS_SWIZZLE = 0x3d, DS_PERMUTE = 0x3e, DS_BPERMUTE = 0x3f };

/* `stride` is 0 for one address, and otherwise scales the two offsets, in elements. */
struct lds_operation {
  uint8_t kind, size, stride, atomic, half;
  bool is_signed, returns;
};

#define READ(opcode, ...) [opcode] = {.kind = LOAD, .size = __VA_ARGS__}
#define WRITE(opcode, ...) [opcode] = {.kind = STORE, .size = __VA_ARGS__}
#define RETURNING(opcode, bytes, name) \
  [opcode] = {.kind = ATOMIC, .size = (bytes), .atomic = ATOMIC_##name, .returns = true}
#define SIZED(opcode, bytes, name)                                       \
  [opcode] = {.kind = ATOMIC, .size = (bytes), .atomic = ATOMIC_##name}, \
  RETURNING((opcode) + 0x20, bytes, name)
#define UPDATE(opcode, name) SIZED(opcode, 4, name), SIZED((opcode) + 0x40, 8, name)

static const struct lds_operation operations[256] = {
    UPDATE(0x00, ADD),
    UPDATE(0x01, SUBTRACT),
    UPDATE(0x02, SUBTRACT_FROM),
    UPDATE(0x03, INCREMENT),
    UPDATE(0x04, DECREMENT),
    UPDATE(0x05, SIGNED_MIN),
    UPDATE(0x06, SIGNED_MAX),
    UPDATE(0x07, MIN),
    UPDATE(0x08, MAX),
    UPDATE(0x09, AND),
    UPDATE(0x0a, OR),
    UPDATE(0x0b, XOR),
    UPDATE(0x0c, MASK_OR),
    UPDATE(0x10, COMPARE_SWAP),
    UPDATE(0x12, FLOAT_MIN),
    UPDATE(0x13, FLOAT_MAX),
    SIZED(0x15, 4, FLOAT_ADD),
    SIZED(0x5c, 8, FLOAT_ADD),
    RETURNING(0x2d, 4, SWAP),
    RETURNING(0x6d, 8, SWAP),
    [0x17] = {.kind = ATOMIC, .size = 4, .atomic = ATOMIC_HALVES_ADD},
    RETURNING(0xb7, 4, HALVES_ADD),
    WRITE(0x0d, 4),
    WRITE(0x0e, 4, .stride = 1),
    WRITE(0x0f, 4, .stride = 64),
    WRITE(0x1e, 1),
    WRITE(0x1f, 2),
    WRITE(0x4d, 8),
    WRITE(0x4e, 8, .stride = 1),
    WRITE(0x4f, 8, .stride = 64),
    WRITE(0x54, 1, .half = HIGH_HALF),
    WRITE(0x55, 2, .half = HIGH_HALF),
    WRITE(0xde, 12),
    WRITE(0xdf, 16),
    READ(0x36, 4),
    READ(0x37, 4, .stride = 1),
    READ(0x38, 4, .stride = 64),
    READ(0x39, 1, .is_signed = true),
    READ(0x3a, 1),
    READ(0x3b, 2, .is_signed = true),
    READ(0x3c, 2),
    READ(0x56, 1, .half = LOW_HALF),
    READ(0x57, 1, .half = HIGH_HALF),
    READ(0x58, 1, .half = LOW_HALF, .is_signed = true),
    READ(0x59, 1, .half = HIGH_HALF, .is_signed = true),
    READ(0x5a, 2, .half = LOW_HALF),
    READ(0x5b, 2, .half = HIGH_HALF),
    READ(0x76, 8),
    READ(0x77, 8, .stride = 1),
    READ(0x78, 8, .stride = 64),
    READ(0xfe, 12),
    READ(0xff, 16),
};

static void find_addresses(const struct wave *wave, const struct memory_fields *fields, int which,
                           uint64_t addresses[LANES]) {
  const uint32_t *bases = wave->vectors[fields->offset.index];
  uint32_t displacement = (uint32_t)fields->displacements[which];
  for (int lane = 0; lane < LANES; lane++)
    addresses[lane] = (uint32_t)(bases[lane] + displacement);
}

static void run_single(struct wave *wave, struct instruction *instruction) {
  uint64_t addresses[LANES];
  find_addresses(wave, &instruction->memory, 0, addresses);
  gfx_transfer(wave, &instruction->memory.transfer, LDS, addresses, pair_at(wave, EXEC));
}

static void run_pair(struct wave *wave, struct instruction *instruction) {
  struct transfer second = instruction->memory.transfer;
  uint64_t addresses[LANES];
  second.data = second.second_data;
  second.result += second.size / 4;
  find_addresses(wave, &instruction->memory, 1, addresses); /* before a load overwrites the base */
  run_single(wave, instruction);
  gfx_transfer(wave, &second, LDS, addresses, pair_at(wave, EXEC));
}

static unsigned swizzled(uint32_t pattern, unsigned lane) {
  if (bits(pattern, 15, 1))
    return lane - lane % 4 + bits(pattern, lane % 4 * 2, 2);
  return (lane & 32) |
         (((lane & bits(pattern, 0, 5)) | bits(pattern, 5, 5)) ^ bits(pattern, 10, 5));
}

/* Reading from an inactive lane yields zero. */
static void run_permutation(struct wave *wave, struct instruction *instruction) {
  const struct memory_fields *fields = &instruction->memory;
  unsigned opcode = bits(instruction->words[0], 17, 8);
  uint32_t offset = (uint32_t)fields->displacements[0];
  const uint32_t *data = wave->vectors[fields->transfer.data];
  uint64_t exec = pair_at(wave, EXEC);
  row result = {0};
  EACH_ACTIVE_LANE(lane, exec) {
    unsigned other = opcode == DS_SWIZZLE
                         ? swizzled(offset, (unsigned)lane)
                         : (wave->vectors[fields->offset.index][lane] + offset) / 4 % LANES;
    if (opcode == DS_PERMUTE)
      result[other] = data[lane];
    else if (bits(exec, other, 1))
      result[lane] = data[other];
  }
  merge_row(wave->vectors[fields->transfer.result], result, exec);
}

void gfx_decode_lds(struct machine *machine, uint32_t word) {
  static const struct lds_operation permutation = {.kind = ATOMIC, .size = 4, .returns = true};
  struct instruction *instruction = machine->current;
  struct memory_fields *fields = &instruction->memory;
  struct transfer *transfer = &fields->transfer;
  uint32_t opcode = bits(word, 17, 8), extra = instruction->words[1];
  bool permutes = opcode >= DS_SWIZZLE && opcode <= DS_BPERMUTE;
  const struct lds_operation *operation = permutes ? &permutation : &operations[opcode];
  if (operation->kind == NO_TRANSFER)
    gfx_refuse(machine, "instruction");
  if (bits(word, 16, 1) || (opcode == DS_SWIZZLE && bits(word, 14, 2) == 3))
    gfx_refuse(machine, "modifier");

  *transfer = (struct transfer){.kind = operation->kind,
                                .size = operation->size,
                                .is_signed = operation->is_signed,
                                .half = operation->half,
                                .atomic = operation->atomic,
                                .returns = operation->returns};
  unsigned data[2] = {bits(extra, opcode == DS_SWIZZLE ? 0 : 8, 8), bits(extra, 16, 8)};
  unsigned result = bits(extra, 24, 8), count = operation->size / 4u;
  bool accumulates = bits(word, 25, 1), compares = transfer->atomic == ATOMIC_COMPARE_SWAP;
  /* Here the value to compare with comes first. */
  gfx_set_transfer_registers(machine, transfer, data[compares], data[!compares], result,
                             accumulates);
  fields->offset = gfx_operand(machine, FIRST_VECTOR + bits(extra, 0, 8), U32);
  fields->displacements[0] = (int32_t)bits(word, 0, 16);
  instruction->run = permutes ? run_permutation : operation->stride ? run_pair : run_single;
  if (!operation->stride)
    return;
  for (int i = 0; i < 2; i++)
    fields->displacements[i] = (int32_t)bits(word, 8 * i, 8) * operation->stride * operation->size;
  if (transfer->kind == LOAD)
    gfx_vector_register(machine, result, 2 * count, accumulates);
  else
    transfer->second_data = gfx_vector_register(machine, data[1], count, accumulates);
}
