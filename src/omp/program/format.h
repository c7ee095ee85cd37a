/* Turns what device code printed into text. device/protocol.h describes the pieces. */
#pragma once
#include "base/base.h"

#include <stdio.h>

/* The bytes come from a kernel that may have gone wrong, so they are not trusted. Returns false if
 * they are damaged, after writing the text that came before the damage. Any thread may call. */
bool lt_omp_format_pieces(FILE *to, const char *pieces, size_t size);
