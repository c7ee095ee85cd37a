/* Decodes the instructions that touch memory or convert addresses. */
#include "decode.h"

#include <string.h>

/* A kernel's parameters are known by their generic addresses; a function's lie in its frame. */
static ptx_space take_space(ptx_decoding *decoding) {
  if (ptx_modifier_among(decoding, "global const") >= 0)
    return SPACE_GLOBAL;
  if (ptx_modifier_among(decoding, "shared shared::cta") >= 0)
    return SPACE_SHARED;
  if (ptx_modifier(decoding, "local"))
    return SPACE_LOCAL;
  if (ptx_modifier_among(decoding, "param param::entry param::func") >= 0)
    return decoding->parser->in_kernel ? SPACE_GENERIC : SPACE_LOCAL;
  return SPACE_GENERIC;
}

static void take_order(ptx_decoding *decoding, bool is_fence) {
  enum { ACQUIRE, RELEASE, BOTH };
  ptx_instruction *instruction = &decoding->instruction;
  int order = ptx_modifier_among(decoding, "acquire release acq_rel sc relaxed volatile");
  bool is_wide = ptx_modifier_among(decoding, "cta cluster") < 0;
  instruction->is_strong = order >= 0 || instruction->action == DO_ATOMIC;
  if (is_fence && order != ACQUIRE && order != RELEASE)
    order = BOTH;
  instruction->acquires = is_wide && (order == ACQUIRE || order == BOTH);
  instruction->releases = is_wide && (order == RELEASE || order == BOTH);
}

bool ptx_decode_fence(ptx_decoding *decoding) {
  decoding->instruction.action = DO_FENCE;
  take_order(decoding, true);
  ptx_ignore_modifiers(decoding, "gl gpu sys");
  if (decoding->modifier_count)
    return false;
  ptx_emit(decoding->parser, &decoding->instruction);
  return true;
}

static bool begin_access(ptx_decoding *decoding, ptx_action action) {
  ptx_instruction *instruction = &decoding->instruction;
  instruction->action = action;
  instruction->space = take_space(decoding);
  instruction->elements = 1u << (ptx_modifier_among(decoding, "v2 v4") + 1);
  take_order(decoding, false);
  ptx_ignore_modifiers(decoding, "weak gpu sys nc ca cg cs lu cv wb wt");
  return !decoding->modifier_count && decoding->type_count == 1;
}

static void read_elements(ptx_parser *parser, ptx_instruction *instruction) {
  bool is_list = ptx_accept(parser, "{");
  for (unsigned i = 0; i < instruction->elements; i++) {
    if (i)
      ptx_expect(parser, ",");
    if (instruction->action == DO_LOAD)
      instruction->out[i] = ptx_read_target(parser);
    else
      instruction->in[i] = ptx_read_source(parser, instruction->type);
  }
  if (is_list)
    ptx_expect(parser, "}");
}

bool ptx_decode_load(ptx_decoding *decoding) {
  if (!begin_access(decoding, DO_LOAD))
    return false;
  read_elements(decoding->parser, &decoding->instruction);
  ptx_expect(decoding->parser, ",");
  ptx_read_address(decoding->parser, &decoding->instruction);
  ptx_emit(decoding->parser, &decoding->instruction);
  return true;
}

/* To store part of a floating-point value, ptxas converts it to an integer, which is not modelled.
 */
bool ptx_decode_store(ptx_decoding *decoding) {
  if (!begin_access(decoding, DO_STORE))
    return false;
  ptx_read_address(decoding->parser, &decoding->instruction);
  ptx_expect(decoding->parser, ",");
  read_elements(decoding->parser, &decoding->instruction);
  if (ptx_float_bits(decoding->parser, decoding->instruction.in[0]) >
      decoding->instruction.type.bits)
    return false;
  ptx_emit(decoding->parser, &decoding->instruction);
  return true;
}

bool ptx_decode_atomic(ptx_decoding *decoding) {
  ptx_parser *parser = decoding->parser;
  ptx_instruction *instruction = &decoding->instruction;
  int variant = ptx_modifier_among(decoding, "add min max and or xor exch cas inc dec");
  if (variant < 0 || !begin_access(decoding, DO_ATOMIC) || instruction->elements != 1 ||
      instruction->type.bits < 32)
    return false;
  instruction->variant = (unsigned)variant;
  instruction->out[0] = ptx_scratch(parser);
  if (strcmp(decoding->name, "atom") == 0) {
    instruction->out[0] = ptx_read_target(parser);
    ptx_expect(parser, ",");
  }
  ptx_read_address(parser, instruction);
  instruction->in[0] = ptx_read_next(parser, instruction->type);
  if (variant == ATOMIC_CAS)
    instruction->in[1] = ptx_read_next(parser, instruction->type);
  ptx_emit(parser, instruction);
  return true;
}

static bool decode_with_window(ptx_decoding *decoding, const char *operation) {
  ptx_parser *parser = decoding->parser;
  ptx_space space = take_space(decoding);
  if (decoding->modifier_count)
    return false;
  ptx_operand out = ptx_read_target(parser), address = ptx_read_next(parser, PTX_B64);
  ptx_operand window = ptx_number(parser, space == SPACE_GENERIC ? 0 : ptx_window(space));
  ptx_emit_integer(parser, &decoding->instruction, operation, PTX_B64, out,
                   PTX_INPUTS(address, window));
  return true;
}

bool ptx_decode_cvta(ptx_decoding *decoding) {
  return decode_with_window(decoding, ptx_modifier(decoding, "to") ? "sub" : "add");
}

bool ptx_decode_isspacep(ptx_decoding *decoding) {
  return decode_with_window(decoding, "%in_window");
}
