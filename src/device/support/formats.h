/* What wide_float.c and the pass that calls it agree on. */
#pragma once

/* How the bits of a number are to be read. A floating-point format is named by its precision. */
enum lt_number_format {
  LT_FORMAT_UNSIGNED = 0, /* of 128 bits */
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
