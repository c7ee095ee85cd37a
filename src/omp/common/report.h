/* How the OpenMP front end words things, and how it stops the program. */
#pragma once
#include "base/error.h"
#include "omp/common/abi.h"

struct omp_field {
  int length;
  const char *text;
};

/* Of a place or a name, which may be null: the field after the semicolon with that index. Empty if
 * it is missing or "unknown". */
LT_API struct omp_field lt_omp_field(const char *record, int index);
/* A place's file, or its procedure where flang gives no file. */
LT_API struct omp_field lt_omp_file(const char *place);
/* What a name's map clause says, such as "a[0:n]". */
LT_API struct omp_field lt_omp_expression(const char *name);

struct omp_label {
  char text[400];
};

/* "solver.c:41", or "" if the program has no debug information. */
struct omp_label lt_omp_place(const struct tgt_ident *where);

/* "'a[0:n]' (800 bytes at 0x1000 to 0x1320)". `name` is as in struct tgt_maps, and may be null. */
struct omp_label lt_omp_data_label(const char *name, uintptr_t begin, size_t size);

/* The same for a mapping, with how it came to be. Its table's lock is held. */
struct omp_mapping;
struct omp_label lt_omp_mapping_label(const struct omp_mapping *mapping);

LT_COLD LT_PRINTF(2, 3) void lt_omp_warn(const struct tgt_ident *where, const char *format, ...);

/* Logs the error, if any, of a routine that the program called. Gives its result: 0 or -1. */
int lt_omp_outcome(const char *routine, lt_status error);

/* Prints the message after the place, flushes the program's output and ends it with status 1. Exit
 * handlers do not run, since they could offload again. A null `where` is a call of a routine. */
_Noreturn LT_COLD LT_PRINTF(2, 3) void lt_omp_stop(const struct tgt_ident *where,
                                                   const char *format, ...);
