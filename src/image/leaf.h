/* Recognises leaf functions, which run no code but their own. Any thread may call. */
#pragma once
#include "base/base.h"

/* Returns true only if nothing in this x86-64 function can call or jump out of it. Instructions are
 * not decoded, so any byte is taken as a possible opcode, and many leaves are missed. */
bool lt_x86_is_leaf(const unsigned char *code, size_t size);
