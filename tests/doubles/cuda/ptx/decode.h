/* Declares the decoders, each of which turns a PTX instruction into one or more of the
 * interpreter's. */
#pragma once
#include "parser.h"

/* An opcode split at its dots. A decoder consumes the modifiers that it understands. */
typedef struct {
  ptx_parser *parser;
  const char *name, *modifiers[12];
  unsigned modifier_count, type_count;
  ptx_instruction instruction; /* With its guard, opcode and types filled in. */
} ptx_decoding;

bool ptx_modifier(ptx_decoding *decoding, const char *word);
/* Consumes a modifier that is among the space-separated words. Returns its position, or -1. */
int ptx_modifier_among(ptx_decoding *decoding, const char *words);
void ptx_ignore_modifiers(ptx_decoding *decoding, const char *words);

/* Reads the operands and emits, or returns false before either if the form is not modelled. */
typedef bool ptx_decoder(ptx_decoding *decoding);

/* decode_compute.c */
ptx_decoder ptx_decode_compute, ptx_decode_move, ptx_decode_convert, ptx_decode_compare;
/* decode_memory.c */
ptx_decoder ptx_decode_load, ptx_decode_store, ptx_decode_atomic, ptx_decode_cvta,
    ptx_decode_isspacep, ptx_decode_fence;
/* decode_control.c */
ptx_decoder ptx_decode_branch, ptx_decode_indexed_branch, ptx_decode_call, ptx_decode_end,
    ptx_decode_barrier, ptx_decode_collective, ptx_decode_activemask;
