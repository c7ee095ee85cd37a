/* Follows each mapping from its allocation to its deletion, and keeps its shadow up to date. It
 * reports the mistakes that data constructs and copies show; kernel.c reports those that need a
 * kernel. */
#include "diagnostics/check/data.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "diagnostics/check/findings.h"
#include "diagnostics/check/pointers.h"
#include "diagnostics/check/shadow.h"

enum { MAX_POINTEES = 256 };

/* Reports an update, or an exit's `from` clause, whose data is not all mapped. An exit's `tofrom`
 * is skipped: it is the end of a `target data` region, whose start has mapped the data. */
static void check_is_mapped(const struct lt_construct *construct, const struct lt_map_item *item,
                            unsigned device_number) {
  unsigned direction = item->flags & (LT_MAP_TO | LT_MAP_FROM);
  uintptr_t begin = (uintptr_t)item->begin, end = begin + item->size;
  if (!item->size || item->flags & LT_MAP_IMPLICIT ||
      (construct->kind == LT_CONSTRUCT_UPDATE ? !direction : direction != LT_MAP_FROM))
    return;
  if (!item->mapping) {
    if (!construct->device->shares_host_memory)
      lt_finding_report(LT_FINDING_UPDATE_UNMAPPED, LT_CERTAIN,
                        lt_variable_of_item(construct, item),
                        "is not mapped on device %u, so nothing is copied", device_number);
    return;
  }
  const struct lt_range *mapped = &item->mapping->host;
  if (lt_range_covers(mapped, begin, end))
    return;
  const struct lt_shadow *shadow = item->mapping->shadow;
  size_t before = mapped->begin - lt_min(begin, mapped->begin);
  size_t after = end - lt_min(end, mapped->end);
  lt_finding_report(LT_FINDING_UPDATE_TOO_LONG, LT_CERTAIN, lt_variable_of_item(construct, item),
                    "reaches %zu bytes %s the %zu that were mapped%s, %s", before + after,
                    before && after ? "beyond"
                    : before        ? "before"
                                    : "past",
                    (size_t)(mapped->end - mapped->begin),
                    shadow && !item->mapping->is_permanent
                        ? lt_place_suffix(shadow->buffer.origin.place).text
                        : "",
                    item->is_too_wide ? "so nothing is copied" : "and those are not copied");
}

/* Notes a `to` clause that copies nothing although the host has changed the data. An update may
 * still follow, so this is reported only if the data is still stale at the next kernel. */
static void note_skipped_upload(const struct lt_construct *construct,
                                const struct lt_map_item *item) {
  struct lt_shadow *shadow = lt_shadow_of_item(construct, item);
  if (shadow && lt_shadow_find_stale(shadow, lt_shadow_item_range(shadow, item)).count)
    shadow->skipped_to = lt_variable_of_item(construct, item);
}

/* Notes a `from` clause that copies nothing because the data stays mapped. That is reported only if
 * no later copy or kernel takes up the results. */
static void note_skipped_download(const struct lt_construct *construct,
                                  const struct lt_map_item *item) {
  struct lt_shadow *shadow = lt_shadow_of_item(construct, item);
  if (!shadow || item->mapping->has_attachments || item->mapping->is_permanent)
    return;
  struct lt_range part = lt_shadow_item_range(shadow, item);
  if (lt_shadow_mark_dirty(shadow, part, (const char *)shadow->host + part.begin))
    shadow->pending_from = lt_variable_of_item(construct, item);
}

void lt_check_items(const struct lt_construct *construct, unsigned device_number) {
  lt_check_lock();
  LT_EACH_ITEM (item, construct) {
    if (item->role != LT_ROLE_DATA)
      continue;
    if (construct->kind == LT_CONSTRUCT_UPDATE || construct->kind == LT_CONSTRUCT_EXIT_DATA)
      check_is_mapped(construct, item, device_number);
    /* A mapping that has an owner is starting or ending, so its copy is not skipped. */
    if (!item->mapping || item->mapping->owner)
      continue;
    if (construct->kind == LT_CONSTRUCT_ENTER_DATA && lt_item_requests_copy(item, LT_MAP_TO))
      note_skipped_upload(construct, item);
    if (construct->kind == LT_CONSTRUCT_EXIT_DATA && lt_item_requests_copy(item, LT_MAP_FROM) &&
        !(item->flags & LT_MAP_TO))
      note_skipped_download(construct, item);
  }
  lt_check_unlock();
}

/* Whether the name is an array section whose length is not written as 1. */
static bool names_many_elements(const char *name) {
  size_t length = strlen(name);
  return length > 3 && name[length - 1] == ']' && strchr(name, ':') &&
         strcmp(name + length - 3, ":1]") != 0 && strcmp(name + length - 3, " 1]") != 0;
}

/* Checks a download for bytes that nothing wrote, and records any copy in the shadow. An attached
 * pointer differs between host and device on purpose, so its bytes count as never copied. */
static void note_copy(const struct lt_data_event *event) {
  bool is_upload = event->kind == LT_DATA_TO_DEVICE;
  uintptr_t address = (uintptr_t)(is_upload ? event->to : event->from);
  struct lt_shadow *shadow =
      event->is_pointer ? lt_shadow_at(address) : lt_shadow_of_item(event->construct, event->item);
  if (!shadow)
    return;
  size_t offset = address - shadow->buffer.range.begin;
  struct lt_range range = {offset, lt_min(offset + event->size, lt_buffer_size(&shadow->buffer))};
  if (event->is_pointer) {
    lt_bitmap_set(shadow->copied, range, false);
    return;
  }
  if (!is_upload) {
    struct lt_variable variable = lt_variable_of_item(event->construct, event->item);
    bool may_be_padding;
    struct lt_found_bytes unwritten = lt_shadow_find_unwritten(
        shadow, range, names_many_elements(variable.name), &may_be_padding);
    if (unwritten.count)
      lt_finding_report(LT_FINDING_NEVER_WRITTEN, may_be_padding ? LT_POSSIBLE : LT_CERTAIN,
                        variable,
                        "is copied back with %zu of its %zu bytes never written, from byte %zu on",
                        unwritten.count, event->item->size,
                        unwritten.first - lt_shadow_item_range(shadow, event->item).begin);
    lt_pointers_note_download(shadow, range);
  }
  lt_shadow_record_copy(shadow, range);
}

/* Reports bytes that are still dirty on the device. For a permanent mapping that is only a warning,
 * because any kernel may have used a `declare target` variable without naming it. */
static void check_lost_results(const struct lt_shadow *shadow, const char *when) {
  struct lt_found_bytes dirty = lt_shadow_find_dirty(shadow);
  if (dirty.count && !shadow->has_untracked_pointer)
    lt_finding_report(LT_FINDING_LOST_RESULT,
                      shadow->buffer.kind == LT_BUFFER_MAPPING ? LT_CERTAIN : LT_POSSIBLE,
                      shadow->pending_from,
                      "was mapped already, and its results from byte %zu on had not come back %s",
                      dirty.first, when);
}

static void note_deletion(const struct lt_construct *construct, struct lt_mapping *mapping) {
  const struct lt_shadow *shadow = mapping->shadow;
  if (!shadow)
    return;
  lt_buffer_check_guards(&shadow->buffer, shadow->buffer.origin, NULL);
  if (!shadow->may_be_dirty || mapping->is_exposed)
    return;
  char when[400];
  snprintf(when, sizeof when, "when it was unmapped%s", lt_place_suffix(construct->place).text);
  check_lost_results(shadow, when);
}

void lt_check_data_event(const struct lt_data_event *event) {
  const struct lt_construct *construct = event->construct;
  if (event->kind == LT_DATA_FROM_DEVICE && lt_queue_sync(construct->context->queue))
    return;
  lt_check_lock();
  if (event->kind == LT_DATA_ALLOC)
    lt_shadow_create(event->mapping, construct->device->core, event->guard,
                     lt_variable_of_item(construct, event->item));
  else if (event->kind == LT_DATA_DELETE)
    note_deletion(construct, event->mapping);
  else
    note_copy(event);
  lt_check_unlock();
}

/* A null `on_host` means that the device's bytes are written. Otherwise they are read, which
 * matters only if they go to the mapping's own host memory. */
static void forget_last_copy(const void *on_device, const void *on_host, size_t size) {
  struct lt_shadow *shadow = lt_shadow_at((uintptr_t)on_device);
  if (!shadow)
    return;
  size_t offset = (uintptr_t)on_device - shadow->buffer.range.begin;
  struct lt_range range = {offset, lt_min(offset + size, lt_buffer_size(&shadow->buffer))};
  if (!on_host || (uintptr_t)on_host == shadow->host + offset)
    lt_bitmap_set(shadow->copied, range, false);
}

/* The copy may not have happened yet, so the shadow cannot record its bytes and forgets them. */
void lt_check_routine_copy(const struct lt_data_event *event) {
  lt_check_lock();
  if (event->to_device)
    forget_last_copy(event->to, NULL, event->size);
  else if (event->from_device)
    forget_last_copy(event->from, event->to, event->size);
  lt_check_unlock();
}

/* Also drops the pointees that have been unmapped. */
static void add_pointee(struct lt_shadow *holder, uintptr_t address) {
  size_t kept = 0;
  for (size_t i = 0; i < holder->pointee_count; i++)
    if (holder->pointees[i] != address && lt_shadow_at(holder->pointees[i]))
      holder->pointees[kept++] = holder->pointees[i];
  uintptr_t *pointees = realloc(holder->pointees, (kept + 1) * sizeof *pointees);
  if (pointees) {
    pointees[kept++] = address;
    holder->pointees = pointees;
  }
  holder->pointee_count = kept;
}

void lt_check_attachment(const struct lt_map_item *item) {
  lt_check_lock();
  struct lt_shadow *holder = item->pointer_mapping->shadow, *pointee = item->mapping->shadow;
  if (pointee &&
      (item->pointer_mapping->is_permanent || !holder || holder->pointee_count == MAX_POINTEES))
    pointee->has_untracked_pointer = true;
  else if (pointee)
    add_pointee(holder, pointee->buffer.range.begin);
  lt_check_unlock();
}

void lt_check_mapping_destroyed(struct lt_mapping *mapping) {
  lt_check_lock();
  lt_shadow_destroy(mapping->shadow);
  mapping->shadow = NULL;
  lt_check_unlock();
}

void lt_check_at_exit(void) {
  lt_check_lock();
  for (struct lt_buffer *buffer = lt_buffer_from(0); buffer;
       buffer = lt_buffer_from(buffer->range.end)) {
    if (buffer->generation != lt_fork_generation())
      continue;
    if (buffer->kind == LT_BUFFER_ALLOCATION) {
      lt_finding_report(LT_FINDING_NEVER_FREED, LT_CERTAIN, buffer->origin,
                        "is still allocated at exit");
      continue;
    }
    check_lost_results(LT_CONTAINER(buffer, struct lt_shadow, buffer), "by the program's end");
    if (buffer->kind == LT_BUFFER_MAPPING)
      lt_finding_report(LT_FINDING_NEVER_UNMAPPED, LT_CERTAIN, buffer->origin,
                        "is still mapped at exit");
  }
  lt_check_unlock();
}
