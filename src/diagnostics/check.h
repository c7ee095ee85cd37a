/* The check of OpenMP's constructs. Each function takes the check's lock itself. */
#pragma once
#include "diagnostics/shadow.h"
#include "omp/tools/events.h"

/* check_data.c */

/* What the construct calls the item. */
struct lt_mention lt_mention_of(const struct omp_construct *construct, const struct omp_item *item);

/* These are as in struct omp_diagnostics. */
void lt_check_counts(const struct omp_construct *construct);
void lt_check_data(const struct omp_data_event *event);    /* at its end */
void lt_check_routine(const struct omp_data_event *event); /* a copy that no construct makes */
void lt_check_attachment(const struct omp_item *item);
void lt_check_forget(struct omp_mapping *mapping);

/* Reports what is still on the devices at exit. */
void lt_check_leftovers(void);

/* The lock is held. Null for an item that has no mapping. */
struct omp_shadow *lt_shadow_of(const struct omp_construct *construct, const struct omp_item *item);

/* Whether the program asks in so many words for the item to be copied that way. */
static inline bool lt_item_asks_for(const struct omp_item *item, uint64_t direction) {
  return item->role == OMP_ROLE_DATA && item->size && item->type & direction &&
         !(item->type & (TGT_MAP_IMPLICIT | TGT_MAP_PRESENT | TGT_MAP_ALWAYS));
}

/* check_kernel.c: these go round a launch, and the second waits for it. */
void lt_check_launch_begin(struct omp_construct *construct, const struct lt_subject *subject,
                           struct lt_symbol *kernel, uint32_t version,
                           const struct lt_launch *launch);
void lt_check_launch_end(struct omp_construct *construct);
