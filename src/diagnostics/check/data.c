/* Follows mappings from their start to their end, and judges the copies on the way. */
#include "diagnostics/check/data.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "diagnostics/check/pointers.h"

enum { MOST_LINKS = 256, MOST_DESCRIPTOR_ITEMS = 8 };

/* flang names an array's descriptor, but not the items after it that hold the pointer and data. */
static struct lt_substring name_of(const struct lt_construct *construct,
                                   const struct lt_map_item *item) {
  struct lt_substring name = lt_source_expression(construct->source, item->name);
  uintptr_t inside = (uintptr_t)(item->pointer ? item->pointer : item->begin);
  if (item < construct->items || item >= construct->end || item->role == LT_ROLE_LITERAL)
    return name;
  for (ptrdiff_t back = 1;
       !name.length && back <= MOST_DESCRIPTOR_ITEMS && back <= item - construct->items; back++)
    if (item[-back].role == LT_ROLE_DATA &&
        inside - (uintptr_t)item[-back].begin < item[-back].size)
      name = lt_source_expression(construct->source, item[-back].name);
  return name;
}

struct lt_mention lt_mention_of(const struct lt_construct *construct,
                                const struct lt_map_item *item) {
  struct lt_substring name = name_of(construct, item);
  char text[48] = "the data of a mapper";
  if (!name.length && item->argument >= 0)
    snprintf(text, sizeof text, "the construct's item %d", item->argument + 1);
  return (struct lt_mention){construct->place, name.length
                                                   ? lt_intern(name.text, (size_t)name.length)
                                                   : lt_intern(text, strlen(text))};
}

struct lt_shadow *lt_shadow_of(const struct lt_construct *construct,
                               const struct lt_map_item *item) {
  struct lt_mapping *mapping = item->role == LT_ROLE_PRIVATE ? item->holder : item->mapping;
  if (!mapping || mapping->shadow || !mapping->is_permanent)
    return mapping ? mapping->shadow : NULL;
  return lt_shadow_make(mapping, construct->device->core, 0, lt_mention_of(construct, item));
}

/* The end of a `target data` region has the clauses of its start, which were judged then. */
static void judge_reach(const struct lt_construct *construct, const struct lt_map_item *item) {
  uint64_t way = item->flags & (LT_MAP_TO | LT_MAP_FROM);
  uintptr_t begin = (uintptr_t)item->begin, end = begin + item->size;
  if (!item->size || item->flags & LT_MAP_IMPLICIT ||
      (construct->kind == LT_CONSTRUCT_UPDATE ? !way : way != LT_MAP_FROM))
    return;
  if (!item->mapping) {
    if (!construct->device->shares_host_memory)
      lt_find(LT_UPDATE_UNMAPPED, LT_ERROR, lt_mention_of(construct, item),
              "is not mapped on device %u, so nothing is copied",
              lt_omp_device_of(construct->device)->number);
    return;
  }
  const struct lt_range *mapped = &item->mapping->host;
  if (lt_range_covers(mapped, begin, end))
    return;
  const struct lt_shadow *shadow = item->mapping->shadow;
  size_t before = mapped->begin - lt_min(begin, mapped->begin);
  size_t after = end - lt_min(end, mapped->end);
  lt_find(LT_UPDATE_TOO_LONG, LT_ERROR, lt_mention_of(construct, item),
          "reaches %zu bytes %s the %zu that were mapped%s, and those are not copied",
          before + after,
          before && after ? "beyond"
          : before        ? "before"
                          : "past",
          (size_t)(mapped->end - mapped->begin),
          shadow && !item->mapping->is_permanent ? lt_at(shadow->buffer.origin.place).text : "");
}

/* An update may still follow, so only the next kernel can tell. */
static void note_missed_upload(const struct lt_construct *construct,
                               const struct lt_map_item *item) {
  struct lt_shadow *shadow = lt_shadow_of(construct, item);
  if (shadow && lt_shadow_find_stale(shadow, lt_shadow_part(shadow, item)).count)
    shadow->missed = lt_mention_of(construct, item);
}

static void note_missed_download(const struct lt_construct *construct,
                                 const struct lt_map_item *item) {
  struct lt_shadow *shadow = lt_shadow_of(construct, item);
  if (!shadow || item->mapping->has_attachments || item->mapping->is_permanent)
    return;
  struct lt_range part = lt_shadow_part(shadow, item);
  if (lt_shadow_owe(shadow, part, (const char *)shadow->host + part.begin))
    shadow->debtor = lt_mention_of(construct, item);
}

void lt_check_counts(const struct lt_construct *construct) {
  lt_check_lock();
  LT_EACH_ITEM (item, construct) {
    if (item->role != LT_ROLE_DATA)
      continue;
    if (item->mapping && item->flags & LT_MAP_RETURN_ADDRESS)
      item->mapping->is_exposed = true;
    if (construct->kind == LT_CONSTRUCT_UPDATE || construct->kind == LT_CONSTRUCT_EXIT_DATA)
      judge_reach(construct, item);
    if (!item->mapping || item->mapping->owner)
      continue;
    if (construct->kind == LT_CONSTRUCT_ENTER_DATA && lt_item_asks_for(item, LT_MAP_TO))
      note_missed_upload(construct, item);
    if (construct->kind == LT_CONSTRUCT_EXIT_DATA && lt_item_asks_for(item, LT_MAP_FROM) &&
        !(item->flags & LT_MAP_TO))
      note_missed_download(construct, item);
  }
  lt_check_unlock();
}

static bool names_many_elements(const char *name) {
  size_t length = strlen(name);
  return length > 3 && name[length - 1] == ']' && strchr(name, ':') &&
         strcmp(name + length - 3, ":1]") != 0 && strcmp(name + length - 3, " 1]") != 0;
}

static void note_copy(const struct lt_data_event *event) {
  bool is_upload = event->kind == LT_DATA_TO_DEVICE;
  uintptr_t address = (uintptr_t)(is_upload ? event->to : event->from);
  struct lt_shadow *shadow =
      event->is_pointer ? lt_shadow_at(address) : lt_shadow_of(event->construct, event->item);
  if (!shadow)
    return;
  size_t offset = address - shadow->buffer.range.begin;
  struct lt_range range = {offset, lt_min(offset + event->size, lt_buffer_size(&shadow->buffer))};
  if (event->is_pointer) {
    lt_bits_set(shadow->known, range, false);
    return;
  }
  if (!is_upload) {
    struct lt_mention mention = lt_mention_of(event->construct, event->item);
    bool may_be_padding;
    struct lt_extent garbage =
        lt_shadow_find_garbage(shadow, range, names_many_elements(mention.name), &may_be_padding);
    if (garbage.count)
      lt_find(LT_NEVER_WRITTEN, may_be_padding ? LT_WARNING : LT_ERROR, mention,
              "is copied back with %zu of its %zu bytes never written, from byte %zu on",
              garbage.count, event->item->size,
              garbage.first - lt_shadow_part(shadow, event->item).begin);
    lt_pointers_note_download(shadow, range);
  }
  lt_shadow_exchange(shadow, range);
}

/* Any kernel may have used a declared variable. */
static void judge_debt(const struct lt_shadow *shadow, const char *when) {
  struct lt_extent owed = lt_shadow_find_owed(shadow);
  if (owed.count && !shadow->is_reachable_unseen)
    lt_find(LT_LOST_RESULT, shadow->buffer.kind == LT_BUFFER_MAPPING ? LT_ERROR : LT_WARNING,
            shadow->debtor,
            "was mapped already, and its results from byte %zu on had not come back %s", owed.first,
            when);
}

static void note_deletion(const struct lt_construct *construct, struct lt_mapping *mapping) {
  const struct lt_shadow *shadow = mapping->shadow;
  if (!shadow)
    return;
  lt_buffer_inspect(&shadow->buffer, shadow->buffer.origin, NULL);
  if (!shadow->has_debt || mapping->is_exposed)
    return;
  char when[400];
  snprintf(when, sizeof when, "when it was unmapped%s", lt_at(construct->place).text);
  judge_debt(shadow, when);
}

void lt_check_data(const struct lt_data_event *event) {
  const struct lt_construct *construct = event->construct;
  if (event->kind == LT_DATA_FROM_DEVICE && lt_queue_sync(construct->context->queue))
    return;
  lt_check_lock();
  if (event->kind == LT_DATA_ALLOC)
    lt_shadow_make(event->mapping, construct->device->core, event->guard,
                   lt_mention_of(construct, event->item));
  else if (event->kind == LT_DATA_DELETE)
    note_deletion(construct, event->mapping);
  else
    note_copy(event);
  lt_check_unlock();
}

static void forget_last_copy(const void *on_device, const void *on_host, size_t size) {
  struct lt_shadow *shadow = lt_shadow_at((uintptr_t)on_device);
  if (!shadow)
    return;
  size_t offset = (uintptr_t)on_device - shadow->buffer.range.begin;
  struct lt_range range = {offset, lt_min(offset + size, lt_buffer_size(&shadow->buffer))};
  if (!on_host || (uintptr_t)on_host == shadow->host + offset)
    lt_bits_set(shadow->known, range, false);
}

/* The copy may not have happened yet, so its bytes cannot be noted. */
void lt_check_routine(const struct lt_data_event *event) {
  lt_check_lock();
  if (event->to_device)
    forget_last_copy(event->to, NULL, event->size);
  else if (event->from_device)
    forget_last_copy(event->from, event->to, event->size);
  lt_check_unlock();
}

static void add_link(struct lt_shadow *holder, uintptr_t address) {
  size_t kept = 0;
  for (size_t i = 0; i < holder->link_count; i++)
    if (holder->links[i] != address && lt_shadow_at(holder->links[i]))
      holder->links[kept++] = holder->links[i];
  uintptr_t *links = realloc(holder->links, (kept + 1) * sizeof *links);
  if (links) {
    links[kept++] = address;
    holder->links = links;
  }
  holder->link_count = kept;
}

void lt_check_attachment(const struct lt_map_item *item) {
  lt_check_lock();
  struct lt_shadow *holder = item->holder->shadow, *pointee = item->mapping->shadow;
  if (pointee && (item->holder->is_permanent || !holder || holder->link_count == MOST_LINKS))
    pointee->is_reachable_unseen = true;
  else if (pointee)
    add_link(holder, pointee->buffer.range.begin);
  lt_check_unlock();
}

void lt_check_forget(struct lt_mapping *mapping) {
  lt_check_lock();
  lt_shadow_free(mapping->shadow);
  mapping->shadow = NULL;
  lt_check_unlock();
}

void lt_check_leftovers(void) {
  lt_check_lock();
  for (struct lt_buffer *buffer = lt_buffer_from(0); buffer;
       buffer = lt_buffer_from(buffer->range.end)) {
    if (buffer->generation != lt_fork_generation())
      continue;
    if (buffer->kind == LT_BUFFER_ALLOCATION) {
      lt_find(LT_NEVER_FREED, LT_NOTE, buffer->origin, "is still allocated at exit");
      continue;
    }
    judge_debt(LT_CONTAINER(buffer, struct lt_shadow, buffer), "by the program's end");
    if (buffer->kind == LT_BUFFER_MAPPING)
      lt_find(LT_NEVER_UNMAPPED, LT_NOTE, buffer->origin, "is still mapped at exit");
  }
  lt_check_unlock();
}
