/* Defines how `lighter fortran` tells the runtime which components of a variable are on the device,
 * and which a region uses. Both lists travel in the name of a map item, after the variable's name
 * and a semicolon, where messages do not show them. Offsets and sizes are decimal bytes.
 *
 * A data directive that names several components maps all that lies between them too, but copies
 * only them. The item for that span has:
 *
 *   NAME;mapped OFFSET:SIZE ...
 *
 * A region gets an extra literal, which has the `close` modifier and holds the variable's address:
 *
 *   NAME;uses TYPE_SIZE OFFSET:SIZE:BIT:%COMPONENT ...
 *
 * BIT is LT_ALWAYS_USED unless the use depends on a condition. If such a component is absent, the
 * kernel gets that bit and LT_SOME_ABSENT in place of the address, and stops at the use. */
#pragma once

#define LT_MAPPED_COMPONENTS ";mapped"
#define LT_USED_COMPONENTS ";uses"

enum { LT_ALWAYS_USED = 63 };
#define LT_SOME_ABSENT (1ULL << LT_ALWAYS_USED)
