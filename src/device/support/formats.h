/* Defines the constants that wide_float.c shares with the pass that adds calls to it. */
#pragma once

/* How to interpret the bits of a number. A floating-point format's value is its precision in
 * bits. */
enum lt_number_format {
  LT_FORMAT_UNSIGNED = 0, /* this and the next are 128-bit integers */
  LT_FORMAT_SIGNED = 1,
  LT_FORMAT_BFLOAT = 8,
  LT_FORMAT_HALF = 11,
  LT_FORMAT_FLOAT = 24,
  LT_FORMAT_DOUBLE = 53,
  LT_FORMAT_X87 = 64,
  LT_FORMAT_QUAD = 113,
};

/* A predicate of LLVM's fcmp is the sum of the outcomes for which it holds. */
enum lt_comparison { LT_EQUAL = 1, LT_GREATER = 2, LT_LESS = 4, LT_UNORDERED = 8 };
