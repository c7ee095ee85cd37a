/* Remembers the address ranges of the device variables that an application has looked up, so that
 * copies and fills can be checked as they are for allocations. Any thread may call. */
#pragma once
#include "core/memory/memory.h"
#include "core/program/program.h"

/* Does nothing if the variable is empty, or if it or an alias is known already. The symbol must
 * stay valid until it is removed. */
lt_status lt_ol_variable_add(const struct lt_symbol *variable);

/* Does nothing for a symbol that was not added. */
void lt_ol_variable_remove(const struct lt_symbol *variable);

/* Describes the variable that holds `address`, or returns false if none does. */
bool lt_ol_variable_find(const void *address, struct lt_allocation *out);
