/* Places in the program: a source line if the compiler recorded one, and otherwise a function or a
 * code address. Any thread may call, unless it holds the statistics lock; only the two functions
 * that format a place are safe with that lock held. Every pointer that is returned is interned,
 * and lives as long as the process. */
#pragma once
#include <stdatomic.h>

#include "base/base.h"

/* The strings are interned, and the struct is compared as bytes, so it must have no padding. */
struct lt_place {
  const char *file, *function; /* null if unknown */
  const char *code;            /* if the file is unknown: "solver+0x1a2b", "relax:41" or null */
  uintptr_t line;              /* 0 if unknown */
};

/* Never returns null: if memory has run out, the result is a place with no information. */
const struct lt_place *lt_place_intern(const struct lt_place *place);

/* Returns the place of the call whose return address is `caller`, which may be null. It may call
 * the dynamic loader. */
const struct lt_place *lt_place_of_caller(const void *caller);

struct lt_place_text {
  char text[320];
};

/* Returns "solver.c:41", "solver+0x1a2b" or "". */
struct lt_place_text lt_place_text(const struct lt_place *place, bool with_folder);

/* Returns " at solver.c:41" or "", to follow a word in a message. */
struct lt_place_text lt_place_suffix(const struct lt_place *place);

struct lt_symbol_description {
  const char *name;             /* demangled; for a target region, the function that contains it */
  const struct lt_place *place; /* a target region's function and line; null for other kernels */
};

/* Decodes a kernel's symbol, and caches the result. It may call the dynamic loader. */
struct lt_symbol_description lt_symbol_describe(const char *symbol);

/* Set once a construct has been seen that was built without -g, so that reports can advise it. */
extern atomic_bool lt_lacks_debug_information;
