/* Parses the outline of a PTX file: directives, functions, blocks and labels. */
#include "parser.h"

#include <stdlib.h>
#include <string.h>

static void parse_label(ptx_parser *parser) {
  ptx_token token = ptx_take_word(parser);
  ptx_expect(parser, ":");
  if (ptx_accept(parser, ".callprototype") || ptx_accept(parser, ".calltargets")) {
    ptx_skip_past(parser, ";");
  } else if (ptx_accept(parser, ".branchtargets")) {
    ptx_name *list = ptx_name_add(parser, parser->scope, token, NAME_LABEL_LIST);
    do {
      list->labels = ptx_grow(parser->program, list->labels, list->slot.size, sizeof token);
      list->labels[list->slot.size++] = ptx_take_word(parser);
    } while (ptx_accept(parser, ","));
    ptx_expect(parser, ";");
  } else {
    ptx_name_add(parser, parser->scope, token, NAME_LABEL)->slot.offset =
        parser->code->instruction_count;
  }
}

/* A compiler may widen a load beyond the end of a variable, and say which of its bytes it uses. */
static void parse_pragma(ptx_parser *parser) {
  static const char start[] = "\"used_bytes_mask ";
  if (!strncmp(parser->token.text, start, strlen(start)))
    for (unsigned long mask = strtoul(parser->token.text + strlen(start), NULL, 0); mask;
         mask >>= 1)
      parser->used_bytes++;
  ptx_skip_past(parser, ";");
}

/* Parses a directive or a variable, at any scope. */
static bool parse_common(ptx_parser *parser, ptx_linkage linkage) {
  if (ptx_token_is(parser->token, ".loc") || ptx_token_is(parser->token, ".file"))
    ptx_skip_line(parser);
  else if (ptx_accept(parser, ".pragma"))
    parse_pragma(parser);
  else if (ptx_accept(parser, ".global") || ptx_accept(parser, ".const"))
    ptx_parse_variables(parser, PTX_GLOBAL, linkage);
  else if (ptx_accept(parser, ".shared"))
    ptx_parse_variables(parser, PTX_SHARED, linkage);
  else
    return false;
  return true;
}

static void parse_block(ptx_parser *parser) {
  uint32_t frame_used = parser->frame_used;
  ptx_expect(parser, "{");
  ptx_scope_open(parser);
  while (!ptx_accept(parser, "}")) {
    ptx_token token = parser->token;
    if (ptx_token_is(token, "{")) {
      parse_block(parser);
    } else if (ptx_accept(parser, ".reg")) {
      ptx_parse_registers(parser);
    } else if (ptx_accept(parser, ".local") || ptx_accept(parser, ".param")) {
      ptx_parse_slot(parser, NAME_FRAME_SLOT, &parser->frame_used);
      ptx_expect(parser, ";");
    } else if (token.kind == TOKEN_WORD && ptx_token_is(ptx_scan(token.text + token.length), ":")) {
      parse_label(parser);
    } else if (!parse_common(parser, LINKAGE_PRIVATE)) {
      ptx_parse_instruction(parser);
    }
  }
  ptx_scope_close(parser);
  parser->frame_used = frame_used;
}

static void resolve_jumps(ptx_parser *parser) {
  for (; parser->jumps; parser->jumps = parser->jumps->next) {
    const ptx_pending_jump *jump = parser->jumps;
    const ptx_name *label = ptx_name_find(jump->scope, jump->label);
    if (!label || label->kind != NAME_LABEL) {
      parser->token = jump->label;
      ptx_fail(parser, "a label of this function");
    }
    parser->code->instructions[jump->instruction].jump =
        (int32_t)(label->slot.offset - jump->instruction);
  }
}

static ptx_signature parse_parameters(ptx_parser *parser) {
  ptx_signature signature = {0};
  uint32_t kernel_bytes = 0;
  if (!ptx_accept(parser, "(") || ptx_accept(parser, ")"))
    return signature;
  do {
    if (ptx_token_is(parser->token, ".reg"))
      die("PTX parameters in registers are not modelled");
    ptx_expect(parser, ".param");
    signature.parameters = ptx_grow(parser->program, signature.parameters,
                                    signature.parameter_count, sizeof(ptx_slot));
    signature.parameters[signature.parameter_count++] =
        parser->in_kernel ? ptx_parse_slot(parser, NAME_KERNEL_PARAMETER, &kernel_bytes)
                          : ptx_parse_slot(parser, NAME_FRAME_SLOT, &parser->frame_used);
  } while (ptx_accept(parser, ","));
  ptx_expect(parser, ")");
  return signature;
}

static void parse_tuning(ptx_parser *parser, ptx_signature *signature) {
  while (parser->token.kind == TOKEN_DIRECTIVE) {
    if (parse_common(parser, LINKAGE_PRIVATE))
      continue;
    ptx_token directive = ptx_take(parser);
    uint32_t sizes[3] = {1, 1, 1};
    for (int axis = 0; axis < 3 && parser->token.kind == TOKEN_NUMBER; axis++) {
      sizes[axis] = (uint32_t)ptx_take_integer(parser);
      ptx_accept(parser, ",");
    }
    bool is_required = ptx_token_is(directive, ".reqntid");
    if (is_required || ptx_token_is(directive, ".maxntid"))
      signature->max_threads = sizes[0] * sizes[1] * sizes[2];
    for (int axis = 0; is_required && axis < 3; axis++)
      signature->required_block[axis] = sizes[axis];
  }
}

static void parse_function(ptx_parser *parser, ptx_symbol_kind kind, ptx_linkage linkage) {
  ptx_scope *file_scope = parser->scope;
  ptx_code *code = parser->code = ptx_allocate(parser->program, sizeof *code);
  *code = (ptx_code){.row_count = FRAME_REGISTERS, .frame_alignment = 16};
  parser->in_kernel = kind == PTX_KERNEL;
  parser->frame_used = 0;
  ptx_scope_open(parser);
  ptx_signature results = parse_parameters(parser);
  if (results.parameter_count)
    code->result = results.parameters[0];
  ptx_token name = ptx_take_word(parser);
  ptx_signature signature = parse_parameters(parser);
  parse_tuning(parser, &signature);

  ptx_scope *function_scope = parser->scope;
  bool has_body = !ptx_accept(parser, ";");
  parser->scope = file_scope;
  ptx_symbol *symbol = ptx_symbol_add(parser, name, kind, linkage, has_body);
  if (!has_body)
    return;
  symbol->signature = signature;
  symbol->code = code;
  parser->scope = function_scope;
  parse_block(parser);
  ptx_emit(parser, &(ptx_instruction){.action = DO_RETURN, .opcode = "ret"});
  resolve_jumps(parser);
  parser->scope = file_scope;
}

static void parse_alias(ptx_parser *parser) {
  const ptx_name *alias = ptx_name_find(parser->scope, ptx_take_word(parser));
  ptx_expect(parser, ",");
  const ptx_name *original = ptx_name_find(parser->scope, ptx_take_word(parser));
  if (!alias || !original || !original->symbol->code)
    ptx_fail(parser, "two declared functions");
  alias->symbol->is_defined = true;
  alias->symbol->signature = original->symbol->signature;
  alias->symbol->code = original->symbol->code;
  ptx_expect(parser, ";");
}

static ptx_linkage parse_linkage(ptx_parser *parser) {
  if (ptx_accept(parser, ".weak") || ptx_accept(parser, ".common"))
    return LINKAGE_WEAK;
  if (ptx_accept(parser, ".extern"))
    return LINKAGE_EXTERN;
  return ptx_accept(parser, ".visible") ? LINKAGE_VISIBLE : LINKAGE_PRIVATE;
}

static void parse_top_level(ptx_parser *parser) {
  ptx_linkage linkage = parse_linkage(parser);
  if (ptx_accept(parser, ".version") || ptx_accept(parser, ".target")) {
    do
      ptx_take(parser);
    while (ptx_accept(parser, ","));
  } else if (ptx_accept(parser, ".address_size")) {
    ptx_expect(parser, "64");
  } else if (ptx_accept(parser, ".section")) {
    ptx_skip_past(parser, "}");
  } else if (ptx_accept(parser, ".entry")) {
    parse_function(parser, PTX_KERNEL, linkage);
  } else if (ptx_accept(parser, ".func")) {
    parse_function(parser, PTX_FUNCTION, linkage);
  } else if (ptx_accept(parser, ".alias")) {
    parse_alias(parser);
  } else if (!parse_common(parser, linkage)) {
    ptx_fail(parser, "a declaration");
  }
}

bool ptx_parse(ptx_program *program, const char *text) {
  ptx_parser parser = {
      .program = program, .text = text, .token = ptx_scan(text), .scope = &program->linkage};
  if (setjmp(parser.failure))
    return false;
  ptx_scope_open(&parser);
  while (parser.token.kind != TOKEN_END)
    parse_top_level(&parser);
  return true;
}
