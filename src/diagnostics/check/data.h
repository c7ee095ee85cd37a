/* The check of OpenMP's constructs. Each function takes the check's lock itself. */
#pragma once
#include "diagnostics/check/shadow.h"
#include "omp/tools/events.h"

/* check_data.c */

/* What the construct calls the item. */
struct lt_mention lt_mention_of(const struct lt_construct *construct,
                                const struct lt_map_item *item);

/* These are as in struct omp_diagnostics. */
void lt_check_counts(const struct lt_construct *construct);
void lt_check_data(const struct lt_data_event *event);    /* at its end */
void lt_check_routine(const struct lt_data_event *event); /* a copy that no construct makes */
void lt_check_attachment(const struct lt_map_item *item);
void lt_check_forget(struct lt_mapping *mapping);

/* Reports what is still on the devices at exit. */
void lt_check_leftovers(void);

/* The lock is held. Null for an item that has no mapping. */
struct lt_shadow *lt_shadow_of(const struct lt_construct *construct,
                               const struct lt_map_item *item);

/* Whether the program asks in so many words for the item to be copied that way. */
static inline bool lt_item_asks_for(const struct lt_map_item *item, uint64_t direction) {
  return item->role == LT_ROLE_DATA && item->size && item->flags & direction &&
         !(item->flags & (LT_MAP_IMPLICIT | LT_MAP_PRESENT | LT_MAP_ALWAYS));
}

/* check_kernel.c: these go round a launch, and the second waits for it. */
void lt_check_launch_begin(struct lt_construct *construct, const struct lt_subject *subject,
                           struct lt_symbol *kernel, bool arguments_by_address,
                           const struct lt_launch *launch);
void lt_check_launch_end(struct lt_construct *construct);
