/* Manages a program's cache of the symbols that lt_program_find has resolved. For program.c. */
#pragma once
#include "core/program/program.h"

/* Sizes the cache from `program->symbols`. On failure the program has no cache. */
lt_status lt_symbol_cache_init(struct lt_program *program);

/* Frees the cache, if there is one, and its symbols. No other thread may be using the program. */
void lt_symbol_cache_free(struct lt_program *program);

/* Whether any variable has been looked up, so that a caller may have its address. */
bool lt_symbol_cache_has_variable(struct lt_program *program);
