/* Checks a `target` region's data on both sides of its kernel. Before, it looks for stale copies
 * and unmapped pointers. After, it looks for overruns, for data that was never sent, and for
 * results that will not come back. */
#include "diagnostics/check/kernel.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "diagnostics/check/allocations.h"
#include "diagnostics/check/data.h"
#include "diagnostics/check/findings.h"
#include "diagnostics/check/pointers.h"

/* MAX_MAPPINGS_PER_WALK bounds the cost of a kernel that can reach very many mappings. The guards
 * of those beyond it are checked when they are unmapped. */
enum { MAX_MAPPINGS_PER_WALK = 256, INITIAL_SEARCHES = 8 };

/* What lt_check_launch_begin passes to lt_check_launch_end. */
struct lt_kernel_check {
  const struct lt_counter_key *kernel; /* null if the queue had failed before the launch */
  struct lt_unmapped_pointers pointers;

  /* For each item whose `from` clause will copy nothing, the device's bytes before the kernel. It
   * is null for the other items. */
  void *before[];
};

/* A `declare target` variable starts with the same values on both sides, without any copy. So the
 * shadow has no last copy to compare with, and check_stale_copy cannot see a change. */
static void check_global_was_sent(const struct lt_shadow *shadow, struct lt_range part,
                                  struct lt_variable variable) {
  if (!lt_finding_search_is_due(LT_FINDING_STALE_COPY, variable, INITIAL_SEARCHES))
    return;
  struct lt_found_bytes unsent = lt_shadow_find_unsent_global(shadow, part);
  if (unsent.count)
    lt_finding_report(
        LT_FINDING_STALE_COPY, LT_POSSIBLE, variable,
        "is always mapped, so the host's values from byte %zu on have never been sent",
        unsent.first - part.begin);
}

/* Reports mapped data that the host has changed since its last copy. That is certain to be a
 * mistake only if a `to` clause asked for the new values, here or in an earlier data construct. */
static void check_stale_copy(const struct lt_construct *construct, const struct lt_map_item *item,
                             struct lt_shadow *shadow) {
  struct lt_variable variable = lt_variable_of_item(construct, item);
  bool requests_upload = lt_item_requests_copy(item, LT_MAP_TO);
  bool only_writes = (item->flags & (LT_MAP_TO | LT_MAP_FROM)) == LT_MAP_FROM;
  if (only_writes || (!requests_upload && !shadow->skipped_to.place &&
                      (shadow->was_stale || !lt_finding_search_is_due(LT_FINDING_STALE_COPY,
                                                                      variable, INITIAL_SEARCHES))))
    return;
  struct lt_range part = lt_shadow_item_range(shadow, item);
  struct lt_found_bytes stale = lt_shadow_find_stale(shadow, part);
  if (stale.count && requests_upload)
    lt_finding_report(
        LT_FINDING_STALE_COPY, LT_CERTAIN, variable,
        "has changed on the host, from byte %zu on, but the kernel gets the old values",
        stale.first - part.begin);
  else if (stale.count && shadow->skipped_to.place)
    lt_finding_report(LT_FINDING_STALE_COPY, LT_CERTAIN, shadow->skipped_to,
                      "has changed on the host, but the kernel%s gets the old values",
                      lt_place_suffix(construct->place).text);
  else if (stale.count)
    lt_finding_report(
        LT_FINDING_STALE_COPY, LT_POSSIBLE, variable,
        "has changed on the host, from byte %zu on; a kernel that reads there gets old values",
        stale.first - part.begin);
  else if (requests_upload && item->mapping->is_permanent && !item->mapping->is_exposed)
    check_global_was_sent(shadow, part, variable);
  shadow->was_stale |= stale.count > 0;
  shadow->skipped_to.place = NULL;
}

/* Results that a later kernel can read are not lost, even if they never reach the host. */
static void clear_dirty(struct lt_shadow *shadow, struct lt_range part) {
  if (shadow->may_be_dirty)
    lt_bitmap_set(shadow->dirty, part, false);
}

/* Numbers the walks over a kernel's mappings. A shadow whose `last_walk` equals this has been seen
 * in the current one. The check's lock protects it. */
static uint64_t walk;

/* Calls `action` for each mapping that a kernel can reach through the holder's attached pointers,
 * until the budget is spent. */
static void walk_pointees(const struct lt_shadow *holder, size_t *budget,
                          void (*action)(struct lt_shadow *, const void *), const void *context) {
  for (size_t i = 0; i < holder->pointee_count; i++) {
    struct lt_shadow *shadow = lt_shadow_at(holder->pointees[i]);
    if (!shadow || shadow->last_walk == walk)
      continue;
    if (!*budget) {
      shadow->has_untracked_pointer = true;
      continue;
    }
    --*budget;
    shadow->last_walk = walk;
    action(shadow, context);
    walk_pointees(shadow, budget, action, context);
  }
}

/* The caller has already marked the items' own mappings that it has handled, so that `action` is
 * not called for them as pointees. */
static void walk_all_pointees(const struct lt_construct *construct,
                              void (*action)(struct lt_shadow *, const void *),
                              const void *context) {
  size_t budget = MAX_MAPPINGS_PER_WALK;
  LT_EACH_ITEM (item, construct) {
    const struct lt_shadow *shadow = lt_shadow_of_item(construct, item);
    if (shadow)
      walk_pointees(shadow, &budget, action, context);
  }
}

static void clear_dirty_pointee(struct lt_shadow *shadow, const void *unused) {
  (void)unused;
  clear_dirty(shadow, (struct lt_range){0, lt_buffer_size(&shadow->buffer)});
}

/* Returns a copy of the device's bytes, which the caller frees, or null. */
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

static void check_before_kernel(const struct lt_construct *construct,
                                struct lt_kernel_check *check) {
  walk++;
  /* Items with a `to` clause go first, since their errors silence warnings on the same mapping. */
  for (int pass = 0; pass < 2; pass++) {
    LT_EACH_ITEM (item, construct) {
      struct lt_shadow *shadow =
          was_mapped_already(item) ? lt_shadow_of_item(construct, item) : NULL;
      if (!shadow || lt_item_requests_copy(item, LT_MAP_TO) == pass)
        continue;
      struct lt_range part = lt_shadow_item_range(shadow, item);
      shadow->last_walk = walk;
      check_stale_copy(construct, item, shadow);
      clear_dirty(shadow, part);
      if (lt_item_requests_copy(item, LT_MAP_FROM) && !item->mapping->is_exposed)
        check->before[item - construct->items] = snapshot(shadow, part);
    }
  }
  walk_all_pointees(construct, clear_dirty_pointee, NULL);
}

void lt_check_launch_begin(struct lt_construct *construct, const struct lt_counter_key *key,
                           struct lt_symbol *kernel, bool arguments_by_address,
                           const struct lt_launch *launch) {
  size_t count = (size_t)(construct->end - construct->items);
  struct lt_kernel_check *check = calloc(1, sizeof *check + count * sizeof(void *));
  construct->kernel_check = check;
  lt_findings_count_kernel();
  if (!check || lt_queue_sync(construct->context->queue))
    return;
  check->kernel = key;
  lt_check_lock();
  check_before_kernel(construct, check);
  lt_check_unlock();
  lt_pointers_before_kernel(construct, kernel, arguments_by_address, launch, &check->pointers);
}

static void check_mapping_guards(struct lt_shadow *shadow, const void *kernel) {
  const struct lt_counter_key *key = kernel;
  lt_buffer_check_guards(&shadow->buffer,
                         (struct lt_variable){key->place, shadow->buffer.origin.name}, NULL);
}

static void check_guards(const struct lt_construct *construct,
                         const struct lt_counter_key *kernel) {
  size_t checked = 0;
  walk++;
  LT_EACH_ITEM (item, construct) {
    struct lt_shadow *shadow = lt_shadow_of_item(construct, item);
    if (!shadow || shadow->last_walk == walk || ++checked > MAX_MAPPINGS_PER_WALK)
      continue;
    shadow->last_walk = walk;
    check_mapping_guards(shadow, kernel);
  }
  walk_all_pointees(construct, check_mapping_guards, kernel);
}

/* For an item that was mapped already: marks the results that its `from` clause will not copy back,
 * and reports bytes that its `to` clause names but nothing has sent or written. */
static void check_results(const struct lt_construct *construct, const struct lt_map_item *item,
                          const void *before) {
  struct lt_shadow *shadow = lt_shadow_of_item(construct, item);
  if (!shadow)
    return;
  struct lt_range part = lt_shadow_item_range(shadow, item);
  if (before && lt_shadow_mark_dirty(shadow, part, before))
    shadow->pending_from = lt_variable_of_item(construct, item);
  struct lt_found_bytes unsent = {0};
  if (lt_item_requests_copy(item, LT_MAP_TO) && shadow->buffer.kind == LT_BUFFER_MAPPING)
    unsent = lt_shadow_find_unsent(shadow, part);
  if (unsent.count)
    lt_finding_report(LT_FINDING_STALE_COPY, LT_CERTAIN, lt_variable_of_item(construct, item),
                      "was mapped%s, and %zu of its %zu bytes were never sent, from byte %zu on",
                      lt_place_suffix(shadow->buffer.origin.place).text, unsent.count, item->size,
                      unsent.first - part.begin);
}

static void check_after_kernel(const struct lt_construct *construct,
                               const struct lt_kernel_check *check) {
  lt_check_lock();
  check_guards(construct, check->kernel);
  LT_EACH_ITEM (item, construct)
    if (was_mapped_already(item))
      check_results(construct, item, check->before[item - construct->items]);
  lt_check_unlock();
  LT_EACH_ITEM (item, construct)
    if (item->flags & LT_MAP_KERNEL_ARGUMENT && (item->role == LT_ROLE_LITERAL || !item->mapping))
      lt_allocations_check_guards(construct->context->queue, check->kernel,
                                  (const void *)&item->base, sizeof item->base);
}

void lt_check_launch_end(struct lt_construct *construct) {
  struct lt_kernel_check *check = construct->kernel_check;
  if (!check)
    return;
  if (check->kernel) {
    lt_status failure = lt_queue_sync(construct->context->queue);
    lt_pointers_after_kernel(construct, failure, &check->pointers);
    if (!failure)
      check_after_kernel(construct, check);
  }
  LT_EACH_ITEM (item, construct)
    free(check->before[item - construct->items]);
  free(check);
}
