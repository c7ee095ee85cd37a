/* Where in the program a construct or a call is, from what clang and flang record. */
#pragma once
#include "mapping/source.h"
#include "omp/common/abi.h"

extern const struct lt_source_decoder lt_omp_source_decoder;

/* `where` is null for a call of a routine. */
static inline struct lt_source lt_omp_source(const struct tgt_ident *where) {
  return (struct lt_source){&lt_omp_source_decoder, where};
}
