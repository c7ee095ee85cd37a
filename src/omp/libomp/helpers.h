/* Keeps `nowait` constructs working after libomp would lose the helper threads that run them. Any
 * thread may call, with no lock held. */
#pragma once
#include <stdbool.h>

/* Called before a library's first construct. Starts libomp only if the environment limits its
 * threads so that the helpers could not start. */
void lt_libomp_helpers_check_settings(void);

/* Called with 1 as deferred work begins, with -1 as it ends, and with 0 if the host does it. */
void lt_libomp_helpers_count(int change);

/* Returns how many pieces of deferred work are running. */
int lt_libomp_helpers_busy(void);

/* Whether this is a forked child, in which libomp would wait for ever for its helpers to end. */
bool lt_libomp_helpers_stayed_with_parent(void);
