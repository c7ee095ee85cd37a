/* Names the placeholder mappers: mappers that flang cannot generate, so that the edits only declare
 * them and a later pass (placeholder_mappers.c) writes their bodies. A placeholder's name is one of
 * these prefixes followed by the name of a real mapper. */
#pragma once

/* The placeholder calls the real mapper for each element of an array, at the addresses that the
 * array's descriptor implies, and maps the allocatables that a dynamic type adds. If the declared
 * type needs no mapper, the type's name follows the prefix. */
#define EACH_ELEMENT_PREFIX "lighter_each."

/* The placeholder stands for the real mapper in a recursive call. Given the call itself, flang
 * would recurse for ever as it generated the mapper. */
#define RECURSION_PREFIX "lighter_again."
