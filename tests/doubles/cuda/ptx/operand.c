/* Parses operands, and emits instructions. */
#include "parser.h"

#include <ctype.h>
#include <stdlib.h>

static const ptx_operand frame_start = {BANK_FRAME, FRAME_START};

void ptx_emit(ptx_parser *parser, const ptx_instruction *instruction) {
  ptx_code *code = parser->code;
  code->instructions =
      ptx_grow(parser->program, code->instructions, code->instruction_count, sizeof *instruction);
  code->instructions[code->instruction_count] = *instruction;
  code->instructions[code->instruction_count++].owner = code;
  if (instruction->out[0].bank == BANK_FRAME)
    parser->writers[instruction->out[0].row % COUNT_OF(parser->writers)] = code->instruction_count;
}

unsigned ptx_float_bits(const ptx_parser *parser, ptx_operand operand) {
  uint32_t number = parser->writers[operand.row % COUNT_OF(parser->writers)];
  if (operand.bank != BANK_FRAME || !number || number > parser->code->instruction_count)
    return 0;
  const ptx_instruction *writer = &parser->code->instructions[number - 1];
  bool wrote_it = writer->out[0].bank == BANK_FRAME && writer->out[0].row == operand.row;
  return wrote_it && writer->type.kind == 'f' ? writer->type.bits : 0;
}

void ptx_emit_integer(ptx_parser *parser, const ptx_instruction *model, const char *name,
                      ptx_type type, ptx_operand out, const ptx_operand in[4]) {
  ptx_instruction instruction = {.action = DO_COMPUTE,
                                 .compute = ptx_integer_operation(name)->compute,
                                 .type = type,
                                 .out = {out},
                                 .in = {in[0], in[1], in[2], in[3]},
                                 .opcode = name};
  if (model) {
    instruction.is_guarded = model->is_guarded;
    instruction.guard_is_negated = model->guard_is_negated;
    instruction.guard = model->guard;
  }
  ptx_emit(parser, &instruction);
}

void ptx_note_use(ptx_parser *parser, ptx_symbol *symbol) {
  for (const ptx_use *use = parser->code->uses; use; use = use->next)
    if (use->symbol == symbol)
      return;
  ptx_use *use = ptx_allocate(parser->program, sizeof *use);
  *use = (ptx_use){symbol, parser->code->uses};
  parser->code->uses = use;
}

ptx_operand ptx_number(ptx_parser *parser, uint64_t number) {
  return ptx_constant(parser->program, (ptx_value){NULL, number});
}

ptx_operand ptx_scratch(ptx_parser *parser) {
  if (FRAME_SCRATCH + parser->scratch_used == FRAME_REGISTERS)
    ptx_fail(parser, "a simpler instruction");
  return (ptx_operand){BANK_FRAME, FRAME_SCRATCH + parser->scratch_used++};
}

static bool find_register(const ptx_parser *parser, ptx_token token, ptx_operand *out) {
  const ptx_name *name = ptx_name_find(parser->scope, token);
  uint32_t index = 0;
  if (!name || name->kind != NAME_REGISTER) {
    if (name || !isdigit((unsigned char)token.text[token.length - 1]))
      return false;
    while (isdigit((unsigned char)token.text[token.length - 1]))
      token.length--;
    index = (uint32_t)strtoul(token.text + token.length, NULL, 10);
    name = ptx_name_find(parser->scope, token);
    if (!name || name->kind != NAME_REGISTER_RANGE || index >= name->slot.size)
      return false;
  }
  *out = (ptx_operand){BANK_FRAME, name->slot.offset + index};
  return true;
}

static ptx_operand read_special(ptx_parser *parser, ptx_token token) {
  static const struct {
    const char *name;
    ptx_operand operand;
  } rows[] = {
      {"%tid.x", {BANK_WARP, WARP_TID}},
      {"%tid.y", {BANK_WARP, WARP_TID + 1}},
      {"%tid.z", {BANK_WARP, WARP_TID + 2}},
      {"%laneid", {BANK_WARP, WARP_LANEID}},
      {"%warpid", {BANK_WARP, WARP_WARPID}},
      {"%lanemask_eq", {BANK_WARP, WARP_LANEMASK_EQ}},
      {"%lanemask_lt", {BANK_WARP, WARP_LANEMASK_LT}},
      {"%lanemask_le", {BANK_WARP, WARP_LANEMASK_LE}},
      {"%lanemask_gt", {BANK_WARP, WARP_LANEMASK_GT}},
      {"%lanemask_ge", {BANK_WARP, WARP_LANEMASK_GE}},
      {"%ntid.x", {BANK_BLOCK, BLOCK_NTID}},
      {"%ntid.y", {BANK_BLOCK, BLOCK_NTID + 1}},
      {"%ntid.z", {BANK_BLOCK, BLOCK_NTID + 2}},
      {"%ctaid.x", {BANK_BLOCK, BLOCK_CTAID}},
      {"%ctaid.y", {BANK_BLOCK, BLOCK_CTAID + 1}},
      {"%ctaid.z", {BANK_BLOCK, BLOCK_CTAID + 2}},
      {"%nctaid.x", {BANK_BLOCK, BLOCK_NCTAID}},
      {"%nctaid.y", {BANK_BLOCK, BLOCK_NCTAID + 1}},
      {"%nctaid.z", {BANK_BLOCK, BLOCK_NCTAID + 2}},
      {"%dynamic_smem_size", {BANK_BLOCK, BLOCK_DYNAMIC_SHARED}},
      {"%smid", {BANK_BLOCK, BLOCK_SMID}},
      {"%nsmid", {BANK_BLOCK, BLOCK_NSMID}},
      {"%gridid", {BANK_BLOCK, BLOCK_GRIDID}},
  };
  for (size_t i = 0; i < COUNT_OF(rows); i++)
    if (ptx_token_is(token, rows[i].name))
      return rows[i].operand;
  if (ptx_token_is(token, "WARP_SZ"))
    return ptx_number(parser, LANES);
  if (token.text[0] != '%')
    ptx_fail(parser, "a declared name");
  ptx_operand time = ptx_scratch(parser);
  if (ptx_token_is(token, "%clock") || ptx_token_is(token, "%clock64") ||
      ptx_token_is(token, "%globaltimer"))
    ptx_emit_integer(parser, NULL, "%clock", PTX_B64, time, PTX_INPUTS({0}));
  else
    parser->is_unmodelled = true;
  return time;
}

ptx_operand ptx_read_target(ptx_parser *parser) {
  ptx_operand operand;
  if (ptx_accept(parser, "_"))
    return ptx_scratch(parser);
  if (parser->token.kind != TOKEN_WORD || !find_register(parser, parser->token, &operand))
    ptx_fail(parser, "a register");
  ptx_take(parser);
  return operand;
}

/* Returns a row, and in `*offset` a number to add to it. */
static ptx_operand read_name(ptx_parser *parser, uint64_t *offset) {
  ptx_token token = ptx_take_word(parser);
  ptx_operand operand;
  *offset = ptx_take_offset(parser);
  if (find_register(parser, token, &operand))
    return operand;
  const ptx_name *name = ptx_name_find(parser->scope, token);
  if (!name)
    return read_special(parser, token);
  if (name->kind == NAME_FRAME_SLOT) {
    *offset += name->slot.offset;
    return frame_start;
  }
  if (name->kind == NAME_KERNEL_PARAMETER)
    return ptx_number(parser, ptx_window(SPACE_KERNEL_PARAMETER) + name->slot.offset);
  if (name->kind != NAME_SYMBOL)
    ptx_fail(parser, "a value");
  ptx_note_use(parser, name->symbol);
  return ptx_constant(parser->program, (ptx_value){name->symbol, 0});
}

ptx_operand ptx_read_source(ptx_parser *parser, ptx_type type) {
  bool is_negated = ptx_accept(parser, "!");
  if (parser->token.kind != TOKEN_WORD)
    return ptx_number(parser, ptx_take_literal(parser, type) ^ is_negated);
  uint64_t offset;
  ptx_operand base = read_name(parser, &offset);
  if (!offset && !is_negated)
    return base;
  ptx_operand result = ptx_scratch(parser);
  ptx_emit_integer(parser, NULL, is_negated ? "not" : "add", PTX_B64, result,
                   PTX_INPUTS(base, ptx_number(parser, offset)));
  return result;
}

ptx_operand ptx_read_next(ptx_parser *parser, ptx_type type) {
  ptx_expect(parser, ",");
  return ptx_read_source(parser, type);
}

void ptx_read_address(ptx_parser *parser, ptx_instruction *instruction) {
  ptx_expect(parser, "[");
  if (parser->token.kind == TOKEN_WORD) {
    const ptx_name *name = ptx_name_find(parser->scope, parser->token);
    if (name && name->kind == NAME_FRAME_SLOT)
      instruction->space = SPACE_LOCAL;
    else if (name && name->symbol && name->symbol->kind == PTX_SHARED)
      instruction->space = SPACE_SHARED;
    instruction->address = read_name(parser, &instruction->offset);
  } else {
    instruction->offset = ptx_take_integer(parser);
  }
  ptx_expect(parser, "]");
}
