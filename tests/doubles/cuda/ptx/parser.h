/* Declares the state and functions that the files of the PTX parser share. */
#pragma once
#include "code.h"

#include <setjmp.h>

typedef enum { TOKEN_END, TOKEN_WORD, TOKEN_DIRECTIVE, TOKEN_NUMBER, TOKEN_OTHER } ptx_token_kind;

typedef struct {
  ptx_token_kind kind;
  const char *text;
  int length;
} ptx_token;

typedef enum {
  NAME_SYMBOL,
  NAME_REGISTER,
  NAME_REGISTER_RANGE,
  NAME_FRAME_SLOT, /* A local variable, or a parameter that is not a kernel's. */
  NAME_KERNEL_PARAMETER,
  NAME_LABEL,
  NAME_LABEL_LIST,
} ptx_name_kind;

typedef struct {
  ptx_token token;
  ptx_name_kind kind;
  ptx_symbol *symbol;
  ptx_slot slot; /* Bytes for a variable, rows for registers, an instruction for a label. */
  ptx_token *labels;
} ptx_name;

typedef struct ptx_pending_jump {
  uint32_t instruction;
  ptx_token label;
  const ptx_scope *scope;
  struct ptx_pending_jump *next;
} ptx_pending_jump;

typedef struct {
  ptx_program *program;
  const char *text;
  ptx_token token; /* The next token to consume. */
  ptx_scope *scope;
  jmp_buf failure;

  /* Within a function. */
  ptx_code *code;
  bool in_kernel;
  uint32_t frame_used;
  ptx_pending_jump *jumps;
  /* The latest instruction's number to write each register, plus 1. Registers share the entries. */
  uint32_t writers[4096];

  /* Within an instruction. */
  uint32_t scratch_used;
  bool is_unmodelled;
  unsigned used_bytes; /* For the next load. */
} ptx_parser;

/* lexer.c */
ptx_token ptx_scan(const char *text);
bool ptx_token_is(ptx_token token, const char *text);
_Noreturn void ptx_fail(ptx_parser *parser, const char *expected);
ptx_token ptx_take(ptx_parser *parser);
ptx_token ptx_take_word(ptx_parser *parser);
bool ptx_accept(ptx_parser *parser, const char *text);
void ptx_expect(ptx_parser *parser, const char *text);
void ptx_skip_past(ptx_parser *parser, const char *text);
void ptx_skip_line(ptx_parser *parser);
/* The bits of a possibly negative literal, as a value of `type`. */
uint64_t ptx_take_literal(ptx_parser *parser, ptx_type type);
uint64_t ptx_take_integer(ptx_parser *parser);
/* An optional "+4", "+-4" or "-4". */
uint64_t ptx_take_offset(ptx_parser *parser);
/* `name` has no dot. */
bool ptx_type_named(const char *name, size_t length, ptx_type *out);

/* scope.c */
void ptx_scope_open(ptx_parser *parser);
void ptx_scope_close(ptx_parser *parser);
ptx_name *ptx_name_add(ptx_parser *parser, ptx_scope *scope, ptx_token token, ptx_name_kind kind);
const ptx_name *ptx_name_find(const ptx_scope *scope, ptx_token token);

typedef enum { LINKAGE_PRIVATE, LINKAGE_VISIBLE, LINKAGE_WEAK, LINKAGE_EXTERN } ptx_linkage;

/* Returns the symbol to fill in. If an earlier definition takes precedence, the symbol is a
 * dummy. */
ptx_symbol *ptx_symbol_add(ptx_parser *parser, ptx_token token, ptx_symbol_kind kind,
                           ptx_linkage linkage, bool is_definition);

/* variable.c: each starts after the word that names the state space. */
void ptx_parse_registers(ptx_parser *parser);
void ptx_parse_variables(ptx_parser *parser, ptx_symbol_kind kind, ptx_linkage linkage);
/* Declares one variable at `*used` bytes into a frame or a kernel's parameters. */
ptx_slot ptx_parse_slot(ptx_parser *parser, ptx_name_kind kind, uint32_t *used);

/* operand.c: reading an operand may emit instructions that compute it. */
void ptx_emit(ptx_parser *parser, const ptx_instruction *instruction);
/* Emits out = name(a, b, c) on integers, under the guard of `model` if there is one. */
void ptx_emit_integer(ptx_parser *parser, const ptx_instruction *model, const char *name,
                      ptx_type type, ptx_operand out, const ptx_operand in[4]);
/* Returns the width of the floating-point value that was last put in a register, or 0 if that was
 * none, or is too long ago. */
unsigned ptx_float_bits(const ptx_parser *parser, ptx_operand operand);
void ptx_note_use(ptx_parser *parser, ptx_symbol *symbol);
ptx_operand ptx_number(ptx_parser *parser, uint64_t number);
ptx_operand ptx_scratch(ptx_parser *parser);
ptx_operand ptx_read_target(ptx_parser *parser);
ptx_operand ptx_read_source(ptx_parser *parser, ptx_type type);
/* Reads a comma and then a source. */
ptx_operand ptx_read_next(ptx_parser *parser, ptx_type type);
void ptx_read_address(ptx_parser *parser, ptx_instruction *instruction);

/* decode.c */
void ptx_parse_instruction(ptx_parser *parser);

#define PTX_B32 ((ptx_type){'b', 32})
#define PTX_B64 ((ptx_type){'b', 64})
#define PTX_INPUTS(...) ((const ptx_operand[4]){__VA_ARGS__})
