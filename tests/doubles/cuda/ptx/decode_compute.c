/* Decodes the instructions that compute registers from registers. */
#include "decode.h"

#include <fenv.h>
#include <stdio.h>
#include <string.h>

static void take_arithmetic_modifiers(ptx_decoding *decoding) {
  static const int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  ptx_instruction *instruction = &decoding->instruction;
  int rounding = ptx_modifier_among(decoding, "rn rz rm rp rni rzi rmi rpi");
  instruction->rounding = modes[rounding < 0 ? 0 : rounding % 4];
  instruction->rounds_to_integer = rounding >= 4;
  instruction->flushes = ptx_modifier(decoding, "ftz");
  instruction->saturates = ptx_modifier(decoding, "sat");
  ptx_ignore_modifiers(decoding, "approx full");
}

/* Looks up `name` with the remaining modifiers, and returns its number of inputs, or 0. */
static unsigned choose_operation(ptx_decoding *decoding, const char *name) {
  char key[128];
  int length = snprintf(key, sizeof key, "%s", name);
  for (unsigned i = 0; i < decoding->modifier_count && length < (int)sizeof key; i++)
    length += snprintf(key + length, sizeof key - (size_t)length, ".%s", decoding->modifiers[i]);
  ptx_instruction *instruction = &decoding->instruction;
  ptx_type type = instruction->type;
  bool is_floating = type.kind == 'f' && strcmp(name, "selp") != 0;
  const ptx_operation *operation =
      is_floating ? ptx_floating_operation(key) : ptx_integer_operation(key);
  if (!operation || !decoding->type_count || (instruction->saturates && !is_floating))
    return 0;
  instruction->compute =
      is_floating && type.bits == 64 ? operation->compute_f64 : operation->compute;
  return operation->inputs;
}

static void read_operands(ptx_decoding *decoding, unsigned inputs) {
  ptx_instruction *instruction = &decoding->instruction;
  instruction->out[0] = ptx_read_target(decoding->parser);
  for (unsigned i = 0; i < inputs; i++)
    instruction->in[i] = ptx_read_next(decoding->parser, instruction->source_type);
}

/* add, sub and mad with a carry in, out or both. */
static bool decode_with_carry(ptx_decoding *decoding, bool carries_out) {
  ptx_parser *parser = decoding->parser;
  const ptx_instruction *model = &decoding->instruction;
  const ptx_operand *in = model->in, flag = {BANK_FRAME, FRAME_CARRY};
  bool multiplies = decoding->name[0] == 'm', subtracts = decoding->name[0] == 's';
  bool high = ptx_modifier_among(decoding, "lo hi") == 1;
  if (decoding->modifier_count)
    return false;
  read_operands(decoding, multiplies ? 3 : 2);
  ptx_operand left = in[0], right = in[multiplies ? 2 : 1], carry = ptx_scratch(parser);
  if (multiplies) {
    left = ptx_scratch(parser);
    ptx_emit_integer(parser, model, high ? "mul.hi" : "mul.lo", model->type, left, in);
  }
  const ptx_operand terms[4] = {left, right, decoding->name[3] ? flag : (ptx_operand){0}};
  if (carries_out)
    ptx_emit_integer(parser, model, subtracts ? "%borrow" : "%carry", model->type, carry, terms);
  ptx_emit_integer(parser, model, subtracts ? "%sub3" : "%add3", model->type, model->out[0], terms);
  if (carries_out)
    ptx_emit_integer(parser, model, "mov", model->type, flag, PTX_INPUTS(carry));
  return true;
}

bool ptx_decode_compute(ptx_decoding *decoding) {
  const char *name = decoding->name;
  bool carries_out = ptx_modifier(decoding, "cc");
  if (carries_out || !strcmp(name, "addc") || !strcmp(name, "subc") || !strcmp(name, "madc"))
    return decode_with_carry(decoding, carries_out);
  take_arithmetic_modifiers(decoding);
  unsigned inputs = choose_operation(decoding, name);
  if (!inputs)
    return false;
  read_operands(decoding, inputs);
  ptx_emit(decoding->parser, &decoding->instruction);
  return true;
}

bool ptx_decode_convert(ptx_decoding *decoding) {
  take_arithmetic_modifiers(decoding);
  if (decoding->modifier_count || decoding->type_count != 2)
    return false;
  ptx_instruction *instruction = &decoding->instruction;
  bool is_plain = instruction->type.kind != 'f' && instruction->source_type.kind != 'f' &&
                  !instruction->saturates;
  instruction->compute = is_plain ? ptx_integer_operation("%resize")->compute : ptx_convert;
  read_operands(decoding, 1);
  ptx_emit(decoding->parser, instruction);
  return true;
}

static void decode_unpack(ptx_parser *parser, const ptx_instruction *model) {
  ptx_operand parts[4];
  unsigned count = 0;
  do
    parts[count++] = ptx_read_target(parser);
  while (count < COUNT_OF(parts) && ptx_accept(parser, ","));
  ptx_expect(parser, "}");
  ptx_operand whole = ptx_read_next(parser, model->type);
  for (unsigned i = 0; i < count; i++)
    ptx_emit_integer(parser, model, "shr", model->type, parts[i],
                     PTX_INPUTS(whole, ptx_number(parser, i * model->type.bits / count)));
}

static void decode_pack(ptx_parser *parser, const ptx_instruction *model, ptx_operand out) {
  ptx_operand parts[4];
  unsigned count = 0;
  do
    parts[count++] = ptx_read_source(parser, PTX_B32);
  while (count < COUNT_OF(parts) && ptx_accept(parser, ","));
  ptx_expect(parser, "}");
  unsigned width = model->type.bits / count;
  for (unsigned i = 1; i < count; i++)
    ptx_emit_integer(parser, model, "bfi", model->type, out,
                     PTX_INPUTS(parts[i], i == 1 ? parts[0] : out, ptx_number(parser, i * width),
                                ptx_number(parser, width)));
}

bool ptx_decode_move(ptx_decoding *decoding) {
  ptx_parser *parser = decoding->parser;
  const ptx_instruction *model = &decoding->instruction;
  if (decoding->modifier_count)
    return false;
  if (ptx_accept(parser, "{")) {
    decode_unpack(parser, model);
    return true;
  }
  ptx_operand out = ptx_read_target(parser);
  ptx_expect(parser, ",");
  if (ptx_accept(parser, "{"))
    decode_pack(parser, model, out);
  else
    ptx_emit_integer(parser, model, "mov", model->type, out,
                     PTX_INPUTS(ptx_read_source(parser, model->type)));
  return true;
}

/* setp.CMP[.BOOL] p[|q], a, b[, c], and set, which gives all ones or 1.0 for true. */
bool ptx_decode_compare(ptx_decoding *decoding) {
  static const char *const joins[] = {"mov", "and", "or", "xor"};
  ptx_parser *parser = decoding->parser;
  ptx_instruction *compare = &decoding->instruction;
  bool gives_number = decoding->type_count == 2;
  uint64_t truth = compare->type.kind == 'f' ? 0x3f800000 : UINT64_MAX;
  int join = ptx_modifier_among(decoding, "and or xor") + 1;
  compare->type = compare->source_type;
  take_arithmetic_modifiers(decoding);
  if (!choose_operation(decoding, "setp"))
    return false;
  ptx_operand out = ptx_read_target(parser);
  bool has_inverse = ptx_accept(parser, "|"), is_simple = !join && !has_inverse && !gives_number;
  ptx_operand inverse = has_inverse ? ptx_read_target(parser) : out;
  compare->in[0] = ptx_read_next(parser, compare->type);
  compare->in[1] = ptx_read_next(parser, compare->type);
  ptx_operand other = join ? ptx_read_next(parser, PTX_B32) : out;
  ptx_operand result = compare->out[0] = is_simple ? out : ptx_scratch(parser);
  ptx_emit(parser, compare);
  if (is_simple)
    return true;
  ptx_operand opposite = ptx_scratch(parser);
  if (has_inverse) {
    ptx_emit_integer(parser, compare, "not", PTX_B32, opposite, PTX_INPUTS(result));
    ptx_emit_integer(parser, compare, joins[join], PTX_B32, opposite, PTX_INPUTS(opposite, other));
  }
  ptx_emit_integer(parser, compare, joins[join], PTX_B32, out, PTX_INPUTS(result, other));
  if (has_inverse)
    ptx_emit_integer(parser, compare, "mov", PTX_B32, inverse, PTX_INPUTS(opposite));
  if (gives_number)
    ptx_emit_integer(parser, compare, "selp", PTX_B32, out,
                     PTX_INPUTS(ptx_number(parser, truth), {0}, out));
  return true;
}
