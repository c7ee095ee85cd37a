/* Follows mappings from their start to their end, and judges the copies on the way. */
#include "diagnostics/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "diagnostics/pointers.h"
#include "omp/common/report.h"

enum { MOST_LINKS = 256, MOST_DESCRIPTOR_ITEMS = 8 };

/* flang names an array's descriptor, but not the items after it that hold the pointer and data. */
static struct omp_field name_of(const struct omp_construct *construct,
                                const struct omp_item *item) {
  struct omp_field name = lt_omp_expression(item->name);
  uintptr_t inside = (uintptr_t)(item->pointer ? item->pointer : item->begin);
  if (item < construct->items || item >= construct->end || item->role == OMP_ROLE_LITERAL)
    return name;
  for (ptrdiff_t back = 1;
       !name.length && back <= MOST_DESCRIPTOR_ITEMS && back <= item - construct->items; back++)
    if (item[-back].role == OMP_ROLE_DATA &&
        inside - (uintptr_t)item[-back].begin < item[-back].size)
      name = lt_omp_expression(item[-back].name);
  return name;
}

struct lt_mention lt_mention_of(const struct omp_construct *construct,
                                const struct omp_item *item) {
  struct omp_field name = name_of(construct, item);
  char text[48] = "the data of a mapper";
  if (!name.length && item->argument >= 0)
    snprintf(text, sizeof text, "the construct's item %d", item->argument + 1);
  return (struct lt_mention){construct->place, name.length
                                                   ? lt_intern(name.text, (size_t)name.length)
                                                   : lt_intern(text, strlen(text))};
}

struct omp_shadow *lt_shadow_of(const struct omp_construct *construct,
                                const struct omp_item *item) {
  struct omp_mapping *mapping = item->role == OMP_ROLE_PRIVATE ? item->holder : item->mapping;
  if (!mapping || mapping->shadow || !mapping->is_permanent)
    return mapping ? mapping->shadow : NULL;
  return lt_shadow_make(mapping, construct->device->core, 0, lt_mention_of(construct, item));
}

/* The end of a `target data` region has the clauses of its start, which were judged then. */
static void judge_reach(const struct omp_construct *construct, const struct omp_item *item) {
  uint64_t way = item->type & (TGT_MAP_TO | TGT_MAP_FROM);
  uintptr_t begin = (uintptr_t)item->begin, end = begin + item->size;
  if (!item->size || item->type & TGT_MAP_IMPLICIT ||
      (construct->kind == OMP_UPDATE ? !way : way != TGT_MAP_FROM))
    return;
  if (!item->mapping) {
    if (!construct->device->shares_host_memory)
      lt_find(LT_UPDATE_UNMAPPED, LT_ERROR, lt_mention_of(construct, item),
              "is not mapped on device %u, so nothing is copied", construct->device->number);
    return;
  }
  const struct lt_range *mapped = &item->mapping->host;
  if (lt_range_covers(mapped, begin, end))
    return;
  const struct omp_shadow *shadow = item->mapping->shadow;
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
static void note_missed_upload(const struct omp_construct *construct, const struct omp_item *item) {
  struct omp_shadow *shadow = lt_shadow_of(construct, item);
  if (shadow && lt_shadow_find_stale(shadow, lt_shadow_part(shadow, item)).count)
    shadow->missed = lt_mention_of(construct, item);
}

static void note_missed_download(const struct omp_construct *construct,
                                 const struct omp_item *item) {
  struct omp_shadow *shadow = lt_shadow_of(construct, item);
  if (!shadow || item->mapping->has_attachments || item->mapping->is_permanent)
    return;
  struct lt_range part = lt_shadow_part(shadow, item);
  if (lt_shadow_owe(shadow, part, (const char *)shadow->host + part.begin))
    shadow->debtor = lt_mention_of(construct, item);
}

void lt_check_counts(const struct omp_construct *construct) {
  lt_check_lock();
  OMP_EACH_ITEM (item, construct) {
    if (item->role != OMP_ROLE_DATA)
      continue;
    if (item->mapping && item->type & TGT_MAP_RETURN)
      item->mapping->is_exposed = true;
    if (construct->kind == OMP_UPDATE || construct->kind == OMP_EXIT_DATA)
      judge_reach(construct, item);
    if (!item->mapping || item->mapping->owner)
      continue;
    if (construct->kind == OMP_ENTER_DATA && lt_item_asks_for(item, TGT_MAP_TO))
      note_missed_upload(construct, item);
    if (construct->kind == OMP_EXIT_DATA && lt_item_asks_for(item, TGT_MAP_FROM) &&
        !(item->type & TGT_MAP_TO))
      note_missed_download(construct, item);
  }
  lt_check_unlock();
}

static bool names_many_elements(const char *name) {
  size_t length = strlen(name);
  return length > 3 && name[length - 1] == ']' && strchr(name, ':') &&
         strcmp(name + length - 3, ":1]") != 0 && strcmp(name + length - 3, " 1]") != 0;
}

static void note_copy(const struct omp_data_event *event) {
  bool is_upload = event->kind == OMP_DATA_TO_DEVICE;
  uintptr_t address = (uintptr_t)(is_upload ? event->to : event->from);
  struct omp_shadow *shadow =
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
static void judge_debt(const struct omp_shadow *shadow, const char *when) {
  struct lt_extent owed = lt_shadow_find_owed(shadow);
  if (owed.count && !shadow->is_reachable_unseen)
    lt_find(LT_LOST_RESULT, shadow->buffer.kind == LT_BUFFER_MAPPING ? LT_ERROR : LT_WARNING,
            shadow->debtor,
            "was mapped already, and its results from byte %zu on had not come back %s", owed.first,
            when);
}

static void note_deletion(const struct omp_construct *construct, struct omp_mapping *mapping) {
  const struct omp_shadow *shadow = mapping->shadow;
  if (!shadow)
    return;
  lt_buffer_inspect(&shadow->buffer, shadow->buffer.origin, NULL);
  if (!shadow->has_debt || mapping->is_exposed)
    return;
  char when[400];
  snprintf(when, sizeof when, "when it was unmapped%s", lt_at(construct->place).text);
  judge_debt(shadow, when);
}

void lt_check_data(const struct omp_data_event *event) {
  const struct omp_construct *construct = event->construct;
  if (event->kind == OMP_DATA_FROM_DEVICE && lt_queue_sync(construct->lane->queue))
    return;
  lt_check_lock();
  if (event->kind == OMP_DATA_ALLOC)
    lt_shadow_make(event->mapping, construct->device->core, event->guard,
                   lt_mention_of(construct, event->item));
  else if (event->kind == OMP_DATA_DELETE)
    note_deletion(construct, event->mapping);
  else
    note_copy(event);
  lt_check_unlock();
}

static void forget_last_copy(const void *on_device, const void *on_host, size_t size) {
  struct omp_shadow *shadow = lt_shadow_at((uintptr_t)on_device);
  if (!shadow)
    return;
  size_t offset = (uintptr_t)on_device - shadow->buffer.range.begin;
  struct lt_range range = {offset, lt_min(offset + size, lt_buffer_size(&shadow->buffer))};
  if (!on_host || (uintptr_t)on_host == shadow->host + offset)
    lt_bits_set(shadow->known, range, false);
}

/* The copy may not have happened yet, so its bytes cannot be noted. */
void lt_check_routine(const struct omp_data_event *event) {
  lt_check_lock();
  if (event->to_device)
    forget_last_copy(event->to, NULL, event->size);
  else if (event->from_device)
    forget_last_copy(event->from, event->to, event->size);
  lt_check_unlock();
}

static void add_link(struct omp_shadow *holder, uintptr_t address) {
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

void lt_check_attachment(const struct omp_item *item) {
  lt_check_lock();
  struct omp_shadow *holder = item->holder->shadow, *pointee = item->mapping->shadow;
  if (pointee && (item->holder->is_permanent || !holder || holder->link_count == MOST_LINKS))
    pointee->is_reachable_unseen = true;
  else if (pointee)
    add_link(holder, pointee->buffer.range.begin);
  lt_check_unlock();
}

void lt_check_forget(struct omp_mapping *mapping) {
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
    judge_debt(LT_CONTAINER(buffer, struct omp_shadow, buffer), "by the program's end");
    if (buffer->kind == LT_BUFFER_MAPPING)
      lt_find(LT_NEVER_UNMAPPED, LT_NOTE, buffer->origin, "is still mapped at exit");
  }
  lt_check_unlock();
}
