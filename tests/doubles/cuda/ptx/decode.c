/* Splits an instruction's opcode at its dots, and passes it to the decoder for its name. */
#include "decode.h"

#include <string.h>

static int position_among(const char *word, const char *words) {
  size_t length = strlen(word);
  for (int position = 0; *words; position++) {
    size_t span = strcspn(words, " ");
    if (span == length && memcmp(words, word, length) == 0)
      return position;
    words += span + (words[span] == ' ');
  }
  return -1;
}

int ptx_modifier_among(ptx_decoding *decoding, const char *words) {
  for (unsigned i = 0; i < decoding->modifier_count; i++) {
    int position = position_among(decoding->modifiers[i], words);
    if (position < 0)
      continue;
    for (decoding->modifier_count--; i < decoding->modifier_count; i++)
      decoding->modifiers[i] = decoding->modifiers[i + 1];
    return position;
  }
  return -1;
}

bool ptx_modifier(ptx_decoding *decoding, const char *word) {
  return ptx_modifier_among(decoding, word) == 0;
}

void ptx_ignore_modifiers(ptx_decoding *decoding, const char *words) {
  while (ptx_modifier_among(decoding, words) >= 0) {
  }
}

static bool decode_nothing(ptx_decoding *decoding) {
  while (!ptx_token_is(decoding->parser->token, ";"))
    ptx_take(decoding->parser);
  return true;
}

static bool decode_sleep(ptx_decoding *decoding) {
  decoding->instruction.action = DO_SLEEP;
  ptx_emit(decoding->parser, &decoding->instruction);
  return decode_nothing(decoding);
}

static bool decode_unmodelled(ptx_decoding *decoding) {
  (void)decoding;
  return false;
}

/* Null if PTX has no such instruction. */
static ptx_decoder *find_decoder(const char *name) {
  static const struct {
    const char *names;
    ptx_decoder *decode;
  } decoders[] = {
      {"ld ldu", ptx_decode_load},
      {"st", ptx_decode_store},
      {"mov", ptx_decode_move},
      {"setp set", ptx_decode_compare},
      {"bra", ptx_decode_branch},
      {"cvt", ptx_decode_convert},
      {"cvta", ptx_decode_cvta},
      {"add addc sub subc mul mad madc fma mul24 mad24 div rem abs neg min max sad selp and or xor "
       "not cnot lop3 shl shr shf popc clz brev bfind bfe bfi prmt szext sqrt rsqrt rcp sin cos "
       "ex2 lg2 tanh copysign testp",
       ptx_decode_compute},
      {"atom red", ptx_decode_atomic},
      {"isspacep", ptx_decode_isspacep},
      {"brx", ptx_decode_indexed_branch},
      {"call", ptx_decode_call},
      {"ret exit trap brkpt", ptx_decode_end},
      {"bar barrier", ptx_decode_barrier},
      {"shfl vote match", ptx_decode_collective},
      {"activemask", ptx_decode_activemask},
      {"membar fence", ptx_decode_fence},
      {"nanosleep", decode_sleep},
      {"prefetch prefetchu pmevent", decode_nothing},
      {"alloca applypriority bmsk clusterlaunchcontrol cp createpolicy discard dp2a dp4a elect fns "
       "getctarank griddepcontrol istypep ldmatrix mapa mbarrier mma movmatrix multimem redux "
       "setmaxnreg slct stackrestore stacksave stmatrix suld suq sured sust tcgen05 tensormap tex "
       "tld4 txq vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4 vmad vmax vmax2 vmax4 "
       "vmin vmin2 vmin4 vset vset2 vset4 vshl vshr vsub vsub2 vsub4 wgmma wmma",
       decode_unmodelled},
  };
  for (size_t i = 0; i < COUNT_OF(decoders); i++)
    if (position_among(name, decoders[i].names) >= 0)
      return decoders[i].decode;
  return NULL;
}

/* With two types, the first is the result's and the second the sources'. */
static void split_opcode(ptx_decoding *decoding, char *opcode) {
  ptx_instruction *instruction = &decoding->instruction;
  instruction->type = instruction->source_type = PTX_B64;
  decoding->name = strsep(&opcode, ".");
  while (opcode) {
    const char *word = strsep(&opcode, ".");
    if (ptx_type_named(word, strlen(word), &instruction->source_type)) {
      if (!decoding->type_count++)
        instruction->type = instruction->source_type;
    } else if (decoding->modifier_count < COUNT_OF(decoding->modifiers)) {
      decoding->modifiers[decoding->modifier_count++] = word;
    }
    if (!strcmp(word, "s16x2") || !strcmp(word, "u16x2")) { /* two integers in one register */
      instruction->type = instruction->source_type = PTX_B32;
      decoding->type_count++;
    }
  }
}

void ptx_parse_instruction(ptx_parser *parser) {
  ptx_decoding decoding = {.parser = parser};
  ptx_instruction *instruction = &decoding.instruction;
  parser->scratch_used = 0;
  parser->is_unmodelled = false;
  instruction->used_bytes = parser->used_bytes;
  parser->used_bytes = 0;
  if (ptx_accept(parser, "@")) {
    instruction->is_guarded = true;
    instruction->guard_is_negated = ptx_accept(parser, "!");
    instruction->guard = ptx_read_target(parser);
  }
  ptx_token token = parser->token;
  instruction->opcode = ptx_copy_text(parser->program, token.text, (size_t)token.length);
  split_opcode(&decoding, ptx_copy_text(parser->program, token.text, (size_t)token.length));
  ptx_decoder *decode = find_decoder(decoding.name);
  if (!decode)
    ptx_fail(parser, "an instruction");
  ptx_take(parser);

  ptx_instruction unmodelled = *instruction;
  uint32_t first = parser->code->instruction_count;
  if (decode(&decoding) && !parser->is_unmodelled) {
    ptx_expect(parser, ";");
    return;
  }
  ptx_skip_past(parser, ";");
  unmodelled.action = DO_UNMODELLED;
  unmodelled.opcode =
      ptx_copy_text(parser->program, token.text, (size_t)(strchr(token.text, ';') - token.text));
  parser->code->instruction_count = first;
  ptx_emit(parser, &unmodelled);
}
