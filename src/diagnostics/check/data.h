/* The check's hooks for the mapping engine's events (mapping/events.h). Each is called on the
 * thread that does the work, and only with LIGHTER_CHECK. Each takes the check's lock, and may
 * block to read device memory. */
#pragma once
#include "mapping/construct.h"
#include "mapping/events.h"

/* The construct has found its mappings and changed their counts, but copied nothing. The caller
 * holds the mapping table's lock. A `target` region may come here twice, before and after its
 * kernel. `device_number` is the number by which the program knows the device. */
void lt_check_items(const struct lt_construct *construct, unsigned device_number);

/* A construct has allocated a mapping, submitted a copy, or is deleting a mapping, and has not
 * failed. After a download this waits for the construct's queue. */
void lt_check_data_event(const struct lt_data_event *event);

/* A routine such as omp_target_memcpy has submitted a copy or a fill. */
void lt_check_routine_copy(const struct lt_data_event *event);

/* The item's pointer, which lies in its `pointer_mapping`, now points to its `mapping`. */
void lt_check_attachment(const struct lt_map_item *item);

/* Frees the shadow of a mapping that is about to lose its memory. It must have one. */
void lt_check_mapping_destroyed(struct lt_mapping *mapping);

/* Reports what this process has left mapped or allocated, and results that never came back. */
void lt_check_at_exit(void);

/* Whether an explicit clause asks for a copy in that direction (LT_MAP_TO or LT_MAP_FROM), of the
 * sort that OpenMP skips if the data is mapped already. With `present`, the program expects that,
 * and with `always` nothing is skipped. Needs no lock. */
static inline bool lt_item_requests_copy(const struct lt_map_item *item, unsigned direction) {
  return item->role == LT_ROLE_DATA && item->size && item->flags & direction &&
         !(item->flags & (LT_MAP_IMPLICIT | LT_MAP_PRESENT | LT_MAP_ALWAYS));
}
