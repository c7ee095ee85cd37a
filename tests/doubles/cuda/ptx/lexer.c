/* Splits PTX text into tokens, and reads literals. */
#include "parser.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *skip_blanks(const char *at) {
  for (;;) {
    if (isspace((unsigned char)*at)) {
      at++;
    } else if (at[0] == '/' && at[1] == '/') {
      at += strcspn(at, "\n");
    } else if (at[0] == '/' && at[1] == '*') {
      const char *end = strstr(at + 2, "*/");
      at = end ? end + 2 : at + strlen(at);
    } else {
      return at;
    }
  }
}

static bool is_word_character(char c) { return isalnum((unsigned char)c) || c == '_' || c == '$'; }

/* A word keeps its dots, as in ld.shared::cta.u32 or %tid.x. */
static const char *word_end(const char *at) {
  while (is_word_character(*at) || *at == '.' || (at[0] == ':' && at[1] == ':'))
    at += *at == ':' ? 2 : 1;
  return at;
}

ptx_token ptx_scan(const char *text) {
  const char *start = skip_blanks(text), *end = start + 1;
  ptx_token_kind kind = TOKEN_OTHER;
  if (!*start) {
    return (ptx_token){TOKEN_END, start, 0};
  } else if (isdigit((unsigned char)*start)) {
    kind = TOKEN_NUMBER;
    end = word_end(end);
    if ((*end == '-' || *end == '+') && tolower(end[-1]) == 'e' &&
        !isalpha((unsigned char)start[1]))
      end = word_end(end + 1);
  } else if (*start == '.') {
    kind = TOKEN_DIRECTIVE;
    while (is_word_character(*end))
      end++;
  } else if (is_word_character(*start) || *start == '%') {
    kind = TOKEN_WORD;
    end = word_end(end);
  } else if (*start == '"') {
    end += strcspn(end, "\"\n");
    end += *end == '"';
  }
  return (ptx_token){kind, start, (int)(end - start)};
}

bool ptx_token_is(ptx_token token, const char *text) {
  return strncmp(token.text, text, (size_t)token.length) == 0 && !text[token.length];
}

void ptx_fail(ptx_parser *parser, const char *expected) {
  int line = 1;
  for (const char *at = parser->text; at < parser->token.text; at++)
    line += *at == '\n';
  snprintf(parser->program->error, sizeof parser->program->error,
           "line %d: expected %s near \"%.*s\"", line, expected, parser->token.length,
           parser->token.text);
  longjmp(parser->failure, 1);
}

ptx_token ptx_take(ptx_parser *parser) {
  ptx_token token = parser->token;
  if (token.kind == TOKEN_END)
    ptx_fail(parser, "more text");
  parser->token = ptx_scan(token.text + token.length);
  return token;
}

ptx_token ptx_take_word(ptx_parser *parser) {
  if (parser->token.kind != TOKEN_WORD)
    ptx_fail(parser, "a name");
  return ptx_take(parser);
}

bool ptx_accept(ptx_parser *parser, const char *text) {
  if (!ptx_token_is(parser->token, text))
    return false;
  ptx_take(parser);
  return true;
}

void ptx_expect(ptx_parser *parser, const char *text) {
  if (!ptx_accept(parser, text))
    ptx_fail(parser, text);
}

void ptx_skip_past(ptx_parser *parser, const char *text) {
  while (!ptx_accept(parser, text))
    ptx_take(parser);
}

void ptx_skip_line(ptx_parser *parser) {
  parser->token = ptx_scan(parser->token.text + strcspn(parser->token.text, "\n"));
}

static uint64_t floating_bits(double value, ptx_type type) {
  uint64_t bits = 0;
  float narrow = (float)value;
  if (type.bits == 32)
    memcpy(&bits, &narrow, sizeof narrow);
  else
    memcpy(&bits, &value, sizeof value);
  return bits;
}

/* 0f and 0d give the bits of a float and a double, which convert only if the widths differ. */
static uint64_t exact_floating(const char *text, ptx_type type) {
  union {
    uint64_t bits;
    float narrow;
    double wide;
  } value = {strtoull(text + 2, NULL, 16)};
  bool is_narrow = tolower(text[1]) == 'f';
  if (type.kind != 'f' || is_narrow == (type.bits == 32))
    return value.bits;
  return floating_bits(is_narrow ? value.narrow : value.wide, type);
}

uint64_t ptx_take_literal(ptx_parser *parser, ptx_type type) {
  bool is_negative = ptx_accept(parser, "-");
  if (parser->token.kind != TOKEN_NUMBER)
    ptx_fail(parser, "a number");
  const char *text = ptx_take(parser).text;
  int prefix = text[0] == '0' ? tolower(text[1]) : 0;
  if (prefix == 'f' || prefix == 'd')
    return exact_floating(text, type) ^ (uint64_t)is_negative << (type.bits - 1);
  if (type.kind == 'f')
    return floating_bits(is_negative ? -strtod(text, NULL) : strtod(text, NULL), type);
  uint64_t value = prefix == 'b' ? strtoull(text + 2, NULL, 2) : strtoull(text, NULL, 0);
  return is_negative ? -value : value;
}

uint64_t ptx_take_integer(ptx_parser *parser) { return ptx_take_literal(parser, PTX_B64); }

uint64_t ptx_take_offset(ptx_parser *parser) {
  return ptx_accept(parser, "+") || ptx_token_is(parser->token, "-") ? ptx_take_integer(parser) : 0;
}

bool ptx_type_named(const char *name, size_t length, ptx_type *out) {
  static const char *const names[] = {"pred", "b8", "b16", "b32", "b64", "u8",  "u16", "u32",
                                      "u64",  "s8", "s16", "s32", "s64", "f32", "f64"};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    if (strlen(names[i]) == length && memcmp(names[i], name, length) == 0) {
      *out = (ptx_type){name[0], i ? (uint8_t)strtoul(names[i] + 1, NULL, 10) : 1};
      return true;
    }
  }
  return false;
}

bool ptx_read_header(const char *text, ptx_header *out) {
  ptx_token token = ptx_scan(text);
  if (!ptx_token_is(token, ".version"))
    return false;
  char *end;
  token = ptx_scan(token.text + token.length);
  *out = (ptx_header){.version = 10 * (int)strtol(token.text, &end, 10)};
  if (*end == '.')
    out->version += (int)strtol(end + 1, &end, 10);
  token = ptx_scan(end);
  if (!ptx_token_is(token, ".target"))
    return true;
  token = ptx_scan(token.text + token.length);
  if (strncmp(token.text, "sm_", 3) == 0) {
    out->sm = (int)strtol(token.text + 3, &end, 10);
    if (*end == 'a' || *end == 'f')
      out->suffix = *end;
  }
  return true;
}
