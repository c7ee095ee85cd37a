/* Runs the instructions that move values between lanes, or between register files. */
#include "vector.h"

int gfx_dpp_lane(unsigned control, int lane) {
  int amount = (int)(control % 16), place = lane % 16, first = lane - place;
  if (control <= 0xff) /* quad_perm */
    return lane - lane % 4 + (int)bits(control, lane % 4 * 2, 2);
  if (control > 0x100 && control <= 0x10f) /* row_shl */
    return place + amount < 16 ? lane + amount : -1;
  if (control > 0x110 && control <= 0x11f) /* row_shr */
    return place >= amount ? lane - amount : -1;
  if (control > 0x120 && control <= 0x12f) /* row_ror */
    return first + (place + 16 - amount) % 16;
  if (control >= 0x150 && control <= 0x15f) /* row_newbcast */
    return first + amount;
  switch (control) {
  case 0x130: /* wave_shl */
    return lane + 1 < LANES ? lane + 1 : -1;
  case 0x134: /* wave_rol */
    return (lane + 1) % LANES;
  case 0x138: /* wave_shr */
    return lane - 1;
  case 0x13c: /* wave_ror */
    return (lane + LANES - 1) % LANES;
  case 0x140: /* row_mirror */
    return lane ^ 15;
  case 0x141: /* row_half_mirror */
    return lane ^ 7;
  case 0x142: /* row_bcast:15 */
    return first - 1;
  case 0x143: /* row_bcast:31 */
    return lane >= 32 ? 31 : -1;
  default:
    return -2;
  }
}

static void read_lane(struct wave *wave, struct instruction *instruction) {
  const struct scalar_fields *fields = &instruction->scalar;
  wave->scalars[fields->result] =
      wave->vectors[fields->a.index][scalar_value(wave, &fields->b) % LANES];
}

static void read_first_lane(struct wave *wave, struct instruction *instruction) {
  const struct scalar_fields *fields = &instruction->scalar;
  uint64_t exec = pair_at(wave, EXEC);
  wave->scalars[fields->result] = wave->vectors[fields->a.index][exec ? trailing_zeros(exec) : 0];
}

static void write_lane(struct wave *wave, struct instruction *instruction) {
  const struct scalar_fields *fields = &instruction->scalar;
  wave->vectors[fields->result][scalar_value(wave, &fields->b) % LANES] =
      (uint32_t)scalar_value(wave, &fields->a);
}

static void swap(struct wave *wave, struct instruction *instruction) {
  uint32_t *a = wave->vectors[instruction->scalar.a.index];
  uint32_t *b = wave->vectors[instruction->scalar.result];
  EACH_ACTIVE_LANE(lane, pair_at(wave, EXEC)) {
    uint32_t old = a[lane];
    a[lane] = b[lane];
    b[lane] = old;
  }
}

bool gfx_decode_lane_move(struct machine *machine, unsigned opcode, unsigned result,
                          const unsigned codes[2]) {
  struct instruction *instruction = machine->current;
  struct scalar_fields *fields = &instruction->scalar;
  switch (opcode) {
  case VOP1 + 0x00: /* v_nop */
    instruction->run = gfx_run_fence;
    return true;
  case VOP1 + 0x02:
    instruction->run = read_first_lane;
    break;
  case VOP1 + 0x51:
    instruction->run = swap;
    break;
  case 0x289:
    instruction->run = read_lane;
    break;
  case 0x28a:
    instruction->run = write_lane;
    break;
  default:
    return false;
  }
  fields->a = gfx_operand(machine, codes[0], U32);
  fields->b = gfx_operand(machine, codes[1], opcode >= 0x289 ? U32 : NONE);
  if ((fields->a.kind == VECTOR) == (instruction->run == write_lane) || fields->b.kind == VECTOR)
    gfx_refuse(machine, "operand");
  fields->result = instruction->run == swap || instruction->run == write_lane
                       ? gfx_vector_register(machine, result, 1, false)
                       : gfx_scalar_register(machine, result, 1);
  return true;
}
