/* Implements the scalar unit's arithmetic, from the table in scalar.def. */
#include "machine.h"
#include "numbers.h"

/* Where each format's opcodes start in the table. */
enum { SOP2 = 0, SOP1 = 0x60, SOPC = 0x160, SOPK = 0x1e0, OPCODE_COUNT = 0x200 };

static uint64_t carrying(uint64_t exact, bool *scc) {
  *scc = exact >> 32;
  return exact;
}

static int64_t overflowing(int64_t exact, bool *scc) {
  *scc = exact != (int32_t)exact;
  return exact;
}

static uint64_t swap_exec(struct wave *wave, uint64_t exec, bool *scc) {
  uint64_t old = pair_at(wave, EXEC);
  set_pair(wave, EXEC, exec);
  *scc = exec;
  return old;
}

#define DEFINE(name, R, A, B, sets_scc, expression)                                            \
  static void name(struct wave *wave, struct instruction *instruction) {                       \
    const struct scalar_fields *fields = &instruction->scalar;                                 \
    value_##A a = (value_##A)scalar_value(wave, &fields->a);                                   \
    value_##B b = (value_##B)scalar_value(wave, &fields->b);                                   \
    uint64_t old = (R) >= U64 ? pair_at(wave, fields->result) : wave->scalars[fields->result]; \
    bool scc = wave->scc;                                                                      \
    value_##R result = (value_##R)(expression);                                                \
    (void)a, (void)b, (void)old;                                                               \
    wave->scc = (sets_scc) ? result != 0 : scc;                                                \
    if ((R) >= U64)                                                                            \
      set_pair(wave, fields->result, (uint64_t)result);                                        \
    else if ((R) != NONE)                                                                      \
      wave->scalars[fields->result] = (uint32_t)result;                                        \
  }
#define X(opcode, name, R, A, B, sets_scc, expression) DEFINE(name, R, A, B, sets_scc, expression)
#include "scalar.def"

static const struct scalar_operation {
  void (*run)(struct wave *wave, struct instruction *instruction);
  uint8_t result, a, b;
} operations[OPCODE_COUNT] = {
#define X(opcode, name, R, A, B, sets_scc, expression) [opcode] = {name, R, A, B},
#include "scalar.def"
};

void gfx_decode_scalar(struct machine *machine, uint32_t word) {
  struct scalar_fields *fields = &machine->current->scalar;
  unsigned format = bits(word, 23, 7), result = bits(word, 16, 7), opcode = SOP2 + format;
  bool has_immediate = format >= 0x60 && format < 0x7d, is_unsigned = false;
  if (format == 0x7d) {
    opcode = SOP1 + bits(word, 8, 8);
  } else if (format == 0x7e) {
    opcode = SOPC + result;
  } else if (format >= 0x62 && format <= 0x6d) {
    opcode = SOPC + format - 0x62;
    is_unsigned = format >= 0x68;
  } else if (format >= 0x60) {
    opcode = SOPK + format - 0x60;
  }

  const struct scalar_operation *operation = &operations[opcode];
  if (!operation->run)
    gfx_refuse(machine, "instruction");
  machine->current->run = operation->run;
  fields->a = gfx_operand(machine, has_immediate ? result : bits(word, 0, 8), operation->a);
  if (has_immediate)
    fields->b.value = is_unsigned ? bits(word, 0, 16) : (uint32_t)signed_bits(word, 0, 16);
  else
    fields->b = gfx_operand(machine, bits(word, 8, 8), operation->b);
  if (operation->result != NONE)
    fields->result = gfx_scalar_register(machine, result, words_of(operation->result));
}
