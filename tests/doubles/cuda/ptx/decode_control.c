/* Decodes branches, calls, barriers and warp collectives. */
#include "decode.h"

#include <string.h>

static void emit_branch(ptx_parser *parser, ptx_instruction branch, ptx_token label) {
  ptx_pending_jump *jump = ptx_allocate(parser->program, sizeof *jump);
  *jump = (ptx_pending_jump){parser->code->instruction_count, label, parser->scope, parser->jumps};
  parser->jumps = jump;
  branch.action = DO_BRANCH;
  ptx_emit(parser, &branch);
}

bool ptx_decode_branch(ptx_decoding *decoding) {
  emit_branch(decoding->parser, decoding->instruction, ptx_take_word(decoding->parser));
  return true;
}

bool ptx_decode_indexed_branch(ptx_decoding *decoding) {
  ptx_parser *parser = decoding->parser;
  ptx_instruction branch = decoding->instruction;
  if (branch.is_guarded)
    return false;
  ptx_operand index = ptx_read_target(parser);
  ptx_expect(parser, ",");
  const ptx_name *list = ptx_name_find(parser->scope, ptx_take_word(parser));
  if (!list || list->kind != NAME_LABEL_LIST)
    ptx_fail(parser, "a list of branch targets");
  branch.is_guarded = true;
  branch.guard = ptx_scratch(parser);
  for (uint32_t i = 0; i < list->slot.size; i++) {
    ptx_emit_integer(parser, NULL, "setp.eq", PTX_B32, branch.guard,
                     PTX_INPUTS(index, ptx_number(parser, i)));
    emit_branch(parser, branch, list->labels[i]);
  }
  ptx_emit(parser, &(ptx_instruction){.action = DO_TRAP, .opcode = branch.opcode});
  return true;
}

static ptx_slot read_call_slot(ptx_parser *parser) {
  const ptx_name *name = ptx_name_find(parser->scope, ptx_take(parser));
  if (name && name->kind == NAME_FRAME_SLOT)
    return name->slot;
  parser->is_unmodelled = true;
  return (ptx_slot){0, 0};
}

/* call [(result),] callee [, (arguments)] [, prototype] */
bool ptx_decode_call(ptx_decoding *decoding) {
  ptx_parser *parser = decoding->parser;
  ptx_instruction *instruction = &decoding->instruction;
  ptx_call *call = ptx_allocate(parser->program, sizeof *call);
  if (ptx_accept(parser, "(")) {
    call->result = read_call_slot(parser);
    ptx_expect(parser, ")");
    ptx_expect(parser, ",");
  }
  const ptx_name *name = ptx_name_find(parser->scope, parser->token);
  ptx_symbol *callee = name ? name->symbol : NULL;
  if (callee && callee->kind != PTX_FUNCTION)
    ptx_fail(parser, "a function");
  ptx_note_use(parser, callee);
  instruction->in[0] = ptx_read_source(parser, PTX_B64);
  while (ptx_accept(parser, ",")) {
    if (!ptx_accept(parser, "(")) {
      ptx_take_word(parser);
      continue;
    }
    for (; !ptx_accept(parser, ")"); ptx_accept(parser, ",")) {
      call->arguments =
          ptx_grow(parser->program, call->arguments, call->argument_count, sizeof(ptx_slot));
      call->arguments[call->argument_count++] = read_call_slot(parser);
    }
  }
  instruction->action = DO_CALL;
  instruction->call = call;
  ptx_emit(parser, instruction);
  return true;
}

bool ptx_decode_end(ptx_decoding *decoding) {
  decoding->instruction.action = !strcmp(decoding->name, "ret")    ? DO_RETURN
                                 : !strcmp(decoding->name, "exit") ? DO_EXIT
                                                                   : DO_TRAP;
  ptx_emit(decoding->parser, &decoding->instruction);
  return true;
}

static bool decode_warp_barrier(ptx_decoding *decoding) {
  ptx_instruction *instruction = &decoding->instruction;
  instruction->action = DO_COLLECTIVE;
  instruction->variant = ONLY_WAIT;
  instruction->in[1] = ptx_read_source(decoding->parser, PTX_B32);
  ptx_emit(decoding->parser, instruction);
  return true;
}

/* bar.sync barrier[, count], and bar.red.OP result, barrier[, count], predicate */
bool ptx_decode_barrier(ptx_decoding *decoding) {
  static const ptx_collective variants[] = {ONLY_WAIT, VOTE_ALL, VOTE_ANY, VOTE_COUNT};
  ptx_parser *parser = decoding->parser;
  ptx_instruction *instruction = &decoding->instruction;
  if (ptx_modifier(decoding, "warp"))
    return decode_warp_barrier(decoding);
  instruction->is_aligned = ptx_modifier(decoding, "aligned") || !strcmp(decoding->name, "bar");
  ptx_ignore_modifiers(decoding, "cta sync red");
  instruction->action = DO_BARRIER;
  instruction->variant = variants[ptx_modifier_among(decoding, "and or popc") + 1];
  if (decoding->modifier_count)
    return false;
  bool reduces = instruction->variant != ONLY_WAIT;
  if (reduces) {
    instruction->out[0] = ptx_read_target(parser);
    ptx_expect(parser, ",");
  }
  unsigned last = 0;
  do
    instruction->in[++last] = ptx_read_source(parser, PTX_B32);
  while (last < 3 && ptx_accept(parser, ","));
  if (reduces) {
    instruction->in[0] = instruction->in[last];
    instruction->in[last] = (ptx_operand){0};
  }
  ptx_emit(parser, instruction);
  return true;
}

bool ptx_decode_collective(ptx_decoding *decoding) {
  ptx_parser *parser = decoding->parser;
  ptx_instruction *instruction = &decoding->instruction;
  int variant = ptx_modifier_among(decoding, "up down bfly idx all any uni ballot");
  if (strcmp(decoding->name, "match") == 0)
    variant = variant == VOTE_ANY ? MATCH_ANY : -1;
  if (variant < 0 || !ptx_modifier(decoding, "sync") || decoding->modifier_count)
    return false;
  instruction->action = DO_COLLECTIVE;
  instruction->variant = (unsigned)variant;
  instruction->out[0] = ptx_read_target(parser);
  instruction->out[1] = ptx_accept(parser, "|") ? ptx_read_target(parser) : ptx_scratch(parser);
  instruction->in[0] = ptx_read_next(parser, instruction->type);
  for (unsigned i = 2; variant <= SHUFFLE_INDEX && i < 4; i++)
    instruction->in[i] = ptx_read_next(parser, PTX_B32);
  instruction->in[1] = ptx_read_next(parser, PTX_B32);
  ptx_emit(parser, instruction);
  return true;
}

bool ptx_decode_activemask(ptx_decoding *decoding) {
  decoding->instruction.action = DO_ACTIVEMASK;
  decoding->instruction.out[0] = ptx_read_target(decoding->parser);
  ptx_emit(decoding->parser, &decoding->instruction);
  return true;
}
