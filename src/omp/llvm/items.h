/* Translates a construct's map clauses from the compiler's arrays into the mapping
 * engine's items. */
#pragma once
#include "mapping/construct.h"
#include "omp/llvm/map_types.h"

/* Appends the items. It runs the program's mappers, so the caller holds no lock. After a failure
 * the construct has only some of its items, and must not be run. */
lt_status lt_omp_read_items(struct lt_construct *construct, const struct tgt_maps *maps);

/* strided.c: for an item whose `begin` still points to the compiler's dimensions, sets its section,
 * and makes its range the one that the section spans. */
lt_status lt_omp_read_section(struct lt_construct *construct, struct lt_map_item *item,
                              const struct tgt_maps *maps);

/* fortran_components.c: for the last item, which lists the components that a region uses of a
 * variable. Fails if the region is sure to use one that is absent while others are present. */
lt_status lt_omp_check_components(struct lt_construct *construct, const struct tgt_maps *maps);
