/* Names of mappers that the edits only declare, and passes/repairs/placeholder_mappers.c completes.
 * Each is a prefix and the name of another mapper. */
#pragma once

/* Calls that mapper for each element of an array, wherever its descriptor says that they are. */
#define EACH_ELEMENT_PREFIX "lighter_each."

/* Is that mapper, for use inside itself. flang would try to write it out without end. */
#define RECURSION_PREFIX "lighter_again."
