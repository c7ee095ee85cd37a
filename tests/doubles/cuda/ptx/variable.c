/* Parses declarations of registers, parameters and variables, and their initialisers. */
#include "parser.h"

#include <string.h>

typedef struct {
  ptx_type type;
  uint64_t element_size, alignment;
} layout;

static layout parse_layout(ptx_parser *parser) {
  layout result = {PTX_B64, 1, 0};
  bool has_type = false, describes_pointee = false;
  while (parser->token.kind == TOKEN_DIRECTIVE) {
    ptx_token word = ptx_take(parser);
    if (ptx_token_is(word, ".align")) {
      uint64_t alignment = ptx_take_integer(parser);
      result.alignment = describes_pointee ? result.alignment : alignment;
    } else if (ptx_token_is(word, ".ptr")) {
      describes_pointee = true;
    } else if (ptx_type_named(word.text + 1, (size_t)word.length - 1, &result.type)) {
      has_type = true;
    } else if (!describes_pointee) {
      die("PTX declarations with %.*s are not modelled", word.length, word.text);
    }
  }
  if (!has_type)
    ptx_fail(parser, "a type");
  result.element_size = (result.type.bits + 7u) / 8;
  if (!result.alignment)
    result.alignment = result.element_size;
  return result;
}

/* Returns 0 for an array of unstated length. */
static uint64_t parse_size(ptx_parser *parser, layout element) {
  uint64_t size = element.element_size;
  while (ptx_accept(parser, "[")) {
    size *= ptx_token_is(parser->token, "]") ? 0 : ptx_take_integer(parser);
    ptx_expect(parser, "]");
  }
  return size;
}

void ptx_parse_registers(ptx_parser *parser) {
  /* Every register is a row, whatever its type. */
  while (parser->token.kind == TOKEN_DIRECTIVE)
    if (ptx_take(parser).text[1] == 'v')
      die("PTX vector registers are not modelled");
  do {
    ptx_token token = ptx_take_word(parser);
    bool is_range = ptx_accept(parser, "<");
    uint32_t count = is_range ? (uint32_t)ptx_take_integer(parser) : 1;
    if (is_range)
      ptx_expect(parser, ">");
    ptx_name_add(parser, parser->scope, token, is_range ? NAME_REGISTER_RANGE : NAME_REGISTER)
        ->slot = (ptx_slot){parser->code->row_count, count};
    parser->code->row_count += count;
  } while (ptx_accept(parser, ","));
  ptx_expect(parser, ";");
}

ptx_slot ptx_parse_slot(ptx_parser *parser, ptx_name_kind kind, uint32_t *used) {
  layout element = parse_layout(parser);
  ptx_name *name = ptx_name_add(parser, parser->scope, ptx_take_word(parser), kind);
  name->slot.offset = (uint32_t)round_up(*used, element.alignment);
  name->slot.size = (uint32_t)parse_size(parser, element);
  *used = name->slot.offset + name->slot.size;
  ptx_code *code = parser->code;
  if (code->frame_size < parser->frame_used)
    code->frame_size = parser->frame_used;
  if (code->frame_alignment < element.alignment)
    code->frame_alignment = (uint32_t)element.alignment;
  return name->slot;
}

/* name, generic(name) or either plus an offset. Global addresses are already generic. */
static ptx_value parse_address(ptx_parser *parser) {
  bool is_wrapped = ptx_accept(parser, "generic");
  if (is_wrapped)
    ptx_expect(parser, "(");
  const ptx_name *name = ptx_name_find(parser->scope, ptx_take_word(parser));
  if (!name || !name->symbol)
    ptx_fail(parser, "a declared symbol");
  if (is_wrapped)
    ptx_expect(parser, ")");
  return (ptx_value){name->symbol, ptx_take_offset(parser)};
}

/* A number, an address, or one byte of an address, written as 0xFF00(address). */
static uint64_t parse_element(ptx_parser *parser, ptx_symbol *variable, ptx_type type,
                              ptx_slot slot) {
  bool is_literal = parser->token.kind != TOKEN_WORD;
  uint64_t literal = is_literal ? ptx_take_literal(parser, type) : 0;
  if (is_literal && !ptx_accept(parser, "("))
    return literal;
  ptx_relocation *relocation = ptx_allocate(parser->program, sizeof *relocation);
  *relocation = (ptx_relocation){variable, slot, parse_address(parser),
                                 literal ? (unsigned)__builtin_ctzll(literal) : 0,
                                 parser->program->relocations};
  parser->program->relocations = relocation;
  if (is_literal)
    ptx_expect(parser, ")");
  return 0;
}

static void parse_initialiser(ptx_parser *parser, ptx_symbol *variable, layout element) {
  unsigned char *bytes = NULL;
  size_t count = 0, width = element.element_size;
  bool is_list = ptx_accept(parser, "{");
  do {
    if (ptx_token_is(parser->token, "{"))
      die("nested PTX initialisers are not modelled");
    ptx_slot slot = {(uint32_t)(count * width), (uint32_t)width};
    uint64_t value = parse_element(parser, variable, element.type, slot);
    bytes = ptx_grow(parser->program, bytes, count++, width);
    memcpy(bytes + slot.offset, &value, width);
  } while (is_list && ptx_accept(parser, ","));
  if (is_list)
    ptx_expect(parser, "}");
  if (!variable->size)
    variable->size = count * width;
  if (count * width > variable->size)
    ptx_fail(parser, "no more initialisers than elements");
  variable->initial = memcpy(ptx_allocate(parser->program, variable->size), bytes, count * width);
}

/* A strong definition replaces a weak one, along with the addresses that the weak one held. */
static void forget_contents(ptx_program *program, ptx_symbol *variable) {
  for (ptx_relocation **link = &program->relocations; variable->initial && *link;) {
    if ((*link)->variable == variable)
      *link = (*link)->next;
    else
      link = &(*link)->next;
  }
  variable->initial = NULL;
}

void ptx_parse_variables(ptx_parser *parser, ptx_symbol_kind kind, ptx_linkage linkage) {
  layout element = parse_layout(parser);
  do {
    ptx_symbol *variable =
        ptx_symbol_add(parser, ptx_take_word(parser), kind, linkage, linkage != LINKAGE_EXTERN);
    forget_contents(parser->program, variable);
    variable->alignment = element.alignment;
    variable->size = parse_size(parser, element);
    if (ptx_accept(parser, "="))
      parse_initialiser(parser, variable, element);
  } while (ptx_accept(parser, ","));
  ptx_expect(parser, ";");
}
