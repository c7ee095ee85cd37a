/* Judges what a kernel is given, and what it leaves. */
#include "diagnostics/check/data.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "diagnostics/check/allocations.h"
#include "diagnostics/check/pointers.h"

/* Beyond the first, guards are inspected when their mappings end. */
enum { MOST_INSPECTED = 256, SEARCHES_AT_ONCE = 8 };

struct lt_inspection {
  const struct lt_subject *kernel;
  struct lt_strays strays;
  void *before[]; /* for each item whose results are due but will not come back, its old bytes */
};

/* It starts with the same values on both sides, which no copy has shown to the check. */
static void judge_declared(const struct lt_shadow *shadow, struct lt_range part,
                           struct lt_mention mention) {
  if (!lt_search_is_due(LT_STALE_COPY, mention, SEARCHES_AT_ONCE))
    return;
  struct lt_extent unshared = lt_shadow_find_unshared(shadow, part);
  if (unshared.count)
    lt_find(LT_STALE_COPY, LT_WARNING, mention,
            "is always mapped, so the host's values from byte %zu on have never been sent",
            unshared.first - part.begin);
}

static void judge_staleness(const struct lt_construct *construct, const struct lt_map_item *item,
                            struct lt_shadow *shadow) {
  struct lt_mention mention = lt_mention_of(construct, item);
  bool asks = lt_item_asks_for(item, LT_MAP_TO);
  bool only_writes = (item->flags & (LT_MAP_TO | LT_MAP_FROM)) == LT_MAP_FROM;
  if (only_writes ||
      (!asks && !shadow->missed.place &&
       (shadow->has_warned || !lt_search_is_due(LT_STALE_COPY, mention, SEARCHES_AT_ONCE))))
    return;
  struct lt_range part = lt_shadow_part(shadow, item);
  struct lt_extent stale = lt_shadow_find_stale(shadow, part);
  if (stale.count && asks)
    lt_find(LT_STALE_COPY, LT_ERROR, mention,
            "has changed on the host, from byte %zu on, but the kernel gets the old values",
            stale.first - part.begin);
  else if (stale.count && shadow->missed.place)
    lt_find(LT_STALE_COPY, LT_ERROR, shadow->missed,
            "has changed on the host, but the kernel%s gets the old values",
            lt_at(construct->place).text);
  else if (stale.count)
    lt_find(LT_STALE_COPY, LT_WARNING, mention,
            "has changed on the host, from byte %zu on; a kernel that reads there gets old values",
            stale.first - part.begin);
  else if (asks && item->mapping->is_permanent && !item->mapping->is_exposed)
    judge_declared(shadow, part, mention);
  shadow->has_warned |= stale.count > 0;
  shadow->missed.place = NULL;
}

/* The kernel may be what the results were for. */
static void forgive(struct lt_shadow *shadow, struct lt_range part) {
  if (shadow->has_debt)
    lt_bits_set(shadow->owed, part, false);
}

static uint64_t stamp;

/* A kernel can reach whatever is attached to its data. */
static void visit_pointees(const struct lt_shadow *holder, size_t *budget,
                           void (*visit)(struct lt_shadow *, const void *), const void *context) {
  for (size_t i = 0; i < holder->link_count; i++) {
    struct lt_shadow *shadow = lt_shadow_at(holder->links[i]);
    if (!shadow || shadow->stamp == stamp)
      continue;
    if (!*budget) {
      shadow->is_reachable_unseen = true;
      continue;
    }
    --*budget;
    shadow->stamp = stamp;
    visit(shadow, context);
    visit_pointees(shadow, budget, visit, context);
  }
}

/* The mappings that items name come first, so that none of them is visited as a pointee. */
static void visit_all_pointees(const struct lt_construct *construct,
                               void (*visit)(struct lt_shadow *, const void *),
                               const void *context) {
  size_t budget = MOST_INSPECTED;
  LT_EACH_ITEM (item, construct) {
    const struct lt_shadow *shadow = lt_shadow_of(construct, item);
    if (shadow)
      visit_pointees(shadow, &budget, visit, context);
  }
}

static void forgive_pointee(struct lt_shadow *shadow, const void *unused) {
  (void)unused;
  forgive(shadow, (struct lt_range){0, lt_buffer_size(&shadow->buffer)});
}

static void *snapshot(const struct lt_shadow *shadow, struct lt_range part) {
  void *bytes = malloc(part.end - part.begin);
  if (bytes && lt_buffer_read(&shadow->buffer, part.begin, bytes, part.end - part.begin))
    return bytes;
  free(bytes);
  return NULL;
}

static bool was_mapped_already(const struct lt_map_item *item) {
  return item->role == LT_ROLE_DATA && item->mapping && !item->is_new;
}

static void look_before(const struct lt_construct *construct, struct lt_inspection *inspection) {
  stamp++;
  for (int pass = 0; pass < 2; pass++) { /* errors first, since each silences a warning */
    LT_EACH_ITEM (item, construct) {
      struct lt_shadow *shadow = was_mapped_already(item) ? lt_shadow_of(construct, item) : NULL;
      if (!shadow || lt_item_asks_for(item, LT_MAP_TO) == pass)
        continue;
      struct lt_range part = lt_shadow_part(shadow, item);
      shadow->stamp = stamp;
      judge_staleness(construct, item, shadow);
      forgive(shadow, part);
      if (lt_item_asks_for(item, LT_MAP_FROM) && !item->mapping->is_exposed)
        inspection->before[item - construct->items] = snapshot(shadow, part);
    }
  }
  visit_all_pointees(construct, forgive_pointee, NULL);
}

void lt_check_launch_begin(struct lt_construct *construct, const struct lt_subject *subject,
                           struct lt_symbol *kernel, bool arguments_by_address,
                           const struct lt_launch *launch) {
  size_t count = (size_t)(construct->end - construct->items);
  struct lt_inspection *inspection = calloc(1, sizeof *inspection + count * sizeof(void *));
  construct->inspection = inspection;
  lt_findings_count_kernel();
  if (!inspection || lt_queue_sync(construct->context->queue))
    return;
  inspection->kernel = subject;
  lt_check_lock();
  look_before(construct, inspection);
  lt_check_unlock();
  lt_pointers_before(construct, kernel, arguments_by_address, launch, &inspection->strays);
}

static void inspect_pointee(struct lt_shadow *shadow, const void *kernel) {
  const struct lt_subject *subject = kernel;
  lt_buffer_inspect(&shadow->buffer,
                    (struct lt_mention){subject->place, shadow->buffer.origin.name}, NULL);
}

static void inspect_guards(const struct lt_construct *construct, const struct lt_subject *kernel) {
  size_t inspected = 0;
  stamp++;
  LT_EACH_ITEM (item, construct) {
    struct lt_shadow *shadow = lt_shadow_of(construct, item);
    if (!shadow || shadow->stamp == stamp || ++inspected > MOST_INSPECTED)
      continue;
    shadow->stamp = stamp;
    inspect_pointee(shadow, kernel);
  }
  visit_all_pointees(construct, inspect_pointee, kernel);
}

static void judge_results(const struct lt_construct *construct, const struct lt_map_item *item,
                          const void *before) {
  struct lt_shadow *shadow = lt_shadow_of(construct, item);
  if (!shadow)
    return;
  struct lt_range part = lt_shadow_part(shadow, item);
  if (before && lt_shadow_owe(shadow, part, before))
    shadow->debtor = lt_mention_of(construct, item);
  struct lt_extent unsent = {0};
  if (lt_item_asks_for(item, LT_MAP_TO) && shadow->buffer.kind == LT_BUFFER_MAPPING)
    unsent = lt_shadow_find_unsent(shadow, part);
  if (unsent.count)
    lt_find(LT_STALE_COPY, LT_ERROR, lt_mention_of(construct, item),
            "was mapped%s, and %zu of its %zu bytes were never sent, from byte %zu on",
            lt_at(shadow->buffer.origin.place).text, unsent.count, item->size,
            unsent.first - part.begin);
}

static void look_after(const struct lt_construct *construct,
                       const struct lt_inspection *inspection) {
  lt_check_lock();
  inspect_guards(construct, inspection->kernel);
  LT_EACH_ITEM (item, construct)
    if (was_mapped_already(item))
      judge_results(construct, item, inspection->before[item - construct->items]);
  lt_check_unlock();
  LT_EACH_ITEM (item, construct)
    if (item->flags & LT_MAP_KERNEL_ARGUMENT && (item->role == LT_ROLE_LITERAL || !item->mapping))
      lt_allocations_inspect(construct->context->queue, inspection->kernel,
                             (const void *)&item->base, sizeof item->base);
}

void lt_check_launch_end(struct lt_construct *construct) {
  struct lt_inspection *inspection = construct->inspection;
  if (!inspection)
    return;
  if (inspection->kernel) {
    lt_status failure = lt_queue_sync(construct->context->queue);
    lt_pointers_after(construct, failure, &inspection->strays);
    if (!failure)
      look_after(construct, inspection);
  }
  LT_EACH_ITEM (item, construct)
    free(inspection->before[item - construct->items]);
  free(inspection);
}
