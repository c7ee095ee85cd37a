/* Tells a memory checker, which is AddressSanitizer or valgrind's memcheck, which bytes the program
 * must not touch. Lighter needs neither tool's headers nor its library. Any thread may call. */
#pragma once
#include "base/base.h"

/* Whether the process runs under one of them. It is false in Lighter's own build with
 * AddressSanitizer, which is there to test the code that ordinary programs run. */
bool lt_memory_checker_is_on(void);

/* The rest may be called only if a checker is on. */

/* Makes any access to the bytes an error. The range must end at a multiple of 8, or where its
 * allocation does. */
void lt_memory_checker_poison(const void *begin, size_t size);

/* Allows access again. The bytes count as initialised, since a GPU writes them unseen. */
void lt_memory_checker_unpoison(const void *begin, size_t size);

/* Poisons padding of any size that starts at a multiple of 8. AddressSanitizer cannot poison the
 * first bytes of a word and allow the rest, so those get a pattern instead. Before the memory is
 * freed, the second function has the tool report a write that has changed the pattern. */
void lt_memory_checker_poison_padding(char *begin, size_t size);
void lt_memory_checker_verify_padding(char *begin, size_t size);
