/* Runs the scalar instructions that steer a wave: jumps, waits, traps, modes and register
 * indexing. */
#include "machine.h"
#include "numbers.h"

typedef void runner(struct wave *wave, struct instruction *instruction);

static void jump(struct wave *wave, const struct instruction *from, struct instruction *to) {
  wave->next = to;
  if (to->address <= from->address && --wave->loops_left == 0)
    wave->state = YIELDED;
}

/* `a` is the condition, and `immediate` the value of it that takes the branch. */
static void branch(struct wave *wave, struct instruction *instruction) {
  if (scalar_value(wave, &instruction->scalar.a) == instruction->scalar.immediate)
    jump(wave, instruction, instruction->scalar.target);
}

static void set_pc(struct wave *wave, struct instruction *instruction) {
  struct scalar_fields *fields = &instruction->scalar;
  uint64_t address = scalar_value(wave, &fields->a);
  if (!fields->target || fields->target->address != address)
    fields->target = gfx_instruction_at(wave->machine, address);
  jump(wave, instruction, fields->target);
}

static void swap_pc(struct wave *wave, struct instruction *instruction) {
  set_pc(wave, instruction);
  set_pair(wave, instruction->scalar.result, instruction->next->address);
}

void gfx_run_fence(struct wave *wave, struct instruction *instruction) {
  (void)wave, (void)instruction;
  __atomic_thread_fence(__ATOMIC_ACQ_REL);
}

static void change_state(struct wave *wave, struct instruction *instruction) {
  wave->state = instruction->scalar.immediate;
}

static void trap(struct wave *wave, struct instruction *instruction) {
  unsigned number = wave->machine->outcome.trap = bits(instruction->words[0], 0, 8);
  gfx_stop(wave->machine, GFX_TRAP, "s_trap %u in wave %u of group %llu", number, wave->number,
           (unsigned long long)wave->group->number);
}

enum { HW_MODE = 1, HW_TRAPSTS = 3, HW_ID = 4, HW_SH_MEM_BASES = 15, HW_XCC_ID = 20 };

static uint32_t hardware_register(struct wave *wave, unsigned id) {
  const struct gfx_dispatch *dispatch = wave->machine->dispatch;
  switch (id) {
  case HW_MODE:
    return wave->mode;
  case HW_ID: /* the wave's slot and SIMD, and a compute unit for its group */
    return wave->number / 4 | wave->number % 4 << 4 | bits(wave->group->number, 0, 3) << 8;
  case HW_SH_MEM_BASES:
    return bits(dispatch->private_aperture, 48, 16) | bits(dispatch->group_aperture, 48, 16) << 16;
  case HW_TRAPSTS:
  case HW_XCC_ID:
    return 0;
  default:
    gfx_refuse(wave->machine, "hardware register");
  }
}

static void get_register(struct wave *wave, struct instruction *instruction) {
  uint32_t word = instruction->words[0];
  wave->scalars[instruction->scalar.result] =
      bits(hardware_register(wave, bits(word, 0, 6)), bits(word, 6, 5), bits(word, 11, 5) + 1);
}

static void set_register(struct wave *wave, struct instruction *instruction) {
  uint32_t word = instruction->words[0], first = bits(word, 6, 5);
  uint32_t mask = bits(UINT32_MAX, 0, bits(word, 11, 5) + 1) << first;
  if (bits(word, 0, 6) != HW_MODE)
    gfx_refuse(wave->machine, "hardware register");
  wave->mode ^= (wave->mode ^ (uint32_t)scalar_value(wave, &instruction->scalar.a) << first) & mask;
}

static void start_indexing(struct wave *wave, struct instruction *instruction) {
  wave->scalars[M0] = (wave->scalars[M0] & ~0xf0ffu) | bits(instruction->words[0], 8, 4) << 12 |
                      bits(scalar_value(wave, &instruction->scalar.a), 0, 8);
  wave->is_indexing = true;
}

static void stop_indexing(struct wave *wave, struct instruction *instruction) {
  (void)instruction;
  wave->is_indexing = false;
}

/* s_movrels and s_movreld, of either width. */
static void move_relative(struct wave *wave, struct instruction *instruction) {
  unsigned opcode = bits(instruction->words[0], 8, 8), count = 1 + opcode % 2;
  struct operand from = instruction->scalar.a;
  unsigned to = instruction->scalar.result, *indexed = opcode < 0x2c ? &from.index : &to;
  *indexed = gfx_scalar_register(wave->machine, *indexed + LESSER(wave->scalars[M0], 256), count);
  uint64_t value = scalar_value(wave, &from);
  memcpy(&wave->scalars[to], &value, count * sizeof(uint32_t));
}

static uint64_t relative_target(const struct instruction *instruction) {
  return instruction->address + 4 + (uint64_t)signed_bits(instruction->words[0], 0, 16) * 4;
}

static runner *decode_program_control(struct machine *machine, unsigned opcode) {
  struct scalar_fields *fields = &machine->current->scalar;
  if (opcode == 2 || (opcode >= 4 && opcode <= 9)) {
    if (opcode != 2) {
      fields->a = gfx_operand(machine, opcode < 6 ? 253 : opcode < 8 ? 251 : 252, U32);
      fields->immediate = opcode == 5 || opcode == 6 || opcode == 8;
    }
    fields->target = gfx_instruction_at(machine, relative_target(machine->current));
    return branch;
  }
  switch (opcode) {
  case 0x00: /* s_nop */
  case 0x03: /* s_wakeup */
  case 0x0c: /* s_waitcnt */
  case 0x0f: /* s_setprio */
  case 0x13: /* s_icache_inv */
    return gfx_run_fence;
  case 0x01: /* s_endpgm */
  case 0x0a: /* s_barrier */
  case 0x0e: /* s_sleep */
    fields->immediate = opcode == 0x01 ? ENDED : opcode == 0x0a ? AT_BARRIER : YIELDED;
    return change_state;
  case 0x12:
    return trap;
  case 0x1c:
    return stop_indexing;
  default:
    gfx_refuse(machine, "instruction");
  }
}

static runner *decode_one_source(struct machine *machine, uint32_t word) {
  struct scalar_fields *fields = &machine->current->scalar;
  unsigned opcode = bits(word, 8, 8);
  bool is_relative = opcode >= 0x2a && opcode <= 0x2d;
  if (!is_relative && opcode != 0x1d && opcode != 0x1e)
    return NULL;
  enum type type = is_relative && opcode % 2 == 0 ? U32 : U64;
  fields->a = gfx_operand(machine, bits(word, 0, 8), type);
  if (opcode == 0x1d)
    return set_pc;
  fields->result = gfx_scalar_register(machine, bits(word, 16, 7), words_of(type));
  return is_relative ? move_relative : swap_pc;
}

static runner *decode(struct machine *machine, uint32_t word) {
  struct scalar_fields *fields = &machine->current->scalar;
  unsigned middle = bits(word, 16, 7);
  switch (bits(word, 23, 7)) {
  case 0x71:
    fields->result = gfx_scalar_register(machine, middle, 1);
    return get_register;
  case 0x72:
    fields->a = gfx_operand(machine, middle, U32);
    return set_register;
  case 0x74:
    fields->a = gfx_operand(machine, LITERAL, U32);
    return set_register;
  case 0x75: /* s_call_b64 */
    fields->a.value = relative_target(machine->current);
    fields->result = gfx_scalar_register(machine, middle, 2);
    return swap_pc;
  case 0x7d:
    return decode_one_source(machine, word);
  case 0x7e:
    if (middle != 0x11)
      return NULL;
    fields->a = gfx_operand(machine, bits(word, 0, 8), U32);
    return start_indexing;
  case 0x7f:
    return decode_program_control(machine, middle);
  default:
    return NULL;
  }
}

bool gfx_decode_control(struct machine *machine, uint32_t word) {
  runner *run = decode(machine, word);
  if (run)
    machine->current->run = run;
  return run;
}
