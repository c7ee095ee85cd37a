/* Lists the kernels and globals that PTX declares outside any brackets. */
#include "image/contents/internal.h"

struct declaration {
  enum { OTHER, EXTERNAL, KERNEL, VARIABLE, INITIALIZER } state;
  struct lt_bytes name;
  uint64_t element_size, vector_length, count; /* 0 where the text does not say */
};

struct parser {
  struct lt_listing *listing;
  struct declaration declaration;
  struct lt_bytes previous;
  size_t depth;
};

/* Reads a decimal, octal or hexadecimal number. Returns 0 for anything else. */
static uint64_t number_in(struct lt_bytes token) {
  return strtoull(lt_name_quote(token).text, NULL, 0);
}

/* Reads ".v4", or a type such as ".b8" or ".f16x2". */
static void read_qualifier(struct declaration *declaration, struct lt_bytes token) {
  if (lt_bytes_skip(&token, ".v"))
    declaration->vector_length = number_in(token);
  else if (token.size > 2 && strchr("bsuf", token.data[1]))
    declaration->element_size =
        number_in(lt_bytes_from(token, 2)) / 8 * (lt_bytes_end_with(token, "x2") ? 2 : 1);
}

static lt_status add_variable(struct parser *parser) {
  struct declaration *declaration = &parser->declaration;
  uint64_t size = lt_table_size(declaration->element_size, declaration->vector_length);
  size = lt_table_size(size, declaration->count);
  struct lt_bytes name = declaration->name;
  declaration->name.size = 0;
  declaration->state = VARIABLE;
  return lt_listing_add(parser->listing, name, LT_LISTED_GLOBAL, size ? size : LT_SIZE_UNKNOWN);
}

static void continue_variable(struct declaration *declaration, struct lt_bytes token,
                              struct lt_bytes previous) {
  unsigned char first = token.data[0];
  if (first == '=') {
    declaration->state = INITIALIZER;
  } else if (lt_bytes_equal(previous, "[")) {
    declaration->count = lt_table_size(declaration->count, number_in(token));
  } else if (first == '.') {
    read_qualifier(declaration, token);
  } else if (!declaration->name.size && (first < '0' || first > '9')) {
    declaration->name = token;
    declaration->count = 1;
  }
}

static lt_status read_outer_token(struct parser *parser, struct lt_bytes token) {
  struct declaration *declaration = &parser->declaration;
  bool in_variable = declaration->state == VARIABLE || declaration->state == INITIALIZER;
  bool ends = lt_bytes_equal(token, ";");
  if (in_variable && (ends || lt_bytes_equal(token, ",")))
    LT_TRY(add_variable(parser));
  else if (declaration->state == VARIABLE)
    continue_variable(declaration, token, parser->previous);
  else if (declaration->state == KERNEL)
    LT_TRY(lt_listing_add(parser->listing, token, LT_LISTED_KERNEL, 0));

  if (ends || declaration->state == KERNEL)
    declaration->state = OTHER;
  else if (declaration->state != OTHER)
    return NULL;
  else if (lt_bytes_equal(token, ".extern"))
    declaration->state = EXTERNAL;
  else if (lt_bytes_equal(token, ".entry"))
    declaration->state = KERNEL;
  else if (lt_bytes_equal(token, ".global") || lt_bytes_equal(token, ".const"))
    *declaration = (struct declaration){.state = VARIABLE, .vector_length = 1};
  return NULL;
}

static lt_status read_token(struct lt_bytes token, void *data) {
  struct parser *parser = data;
  if (token.data[0] == '{' || token.data[0] == '(')
    parser->depth++;
  else if (token.data[0] == '}' || token.data[0] == ')')
    parser->depth -= parser->depth > 0;
  else if (parser->depth == 0)
    LT_TRY(read_outer_token(parser, token));
  parser->previous = token;
  return NULL;
}

lt_status lt_ptx_list(struct lt_listing *listing, struct lt_bytes bytes) {
  struct parser parser = {.listing = listing};
  return lt_ptx_scan(bytes, read_token, &parser);
}
