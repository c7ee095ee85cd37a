/* Turns a construct's arrays into a flat list of items. */
#include "mapping/construct.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "omp/common/exports.h"
#include "omp/common/report.h"

static enum omp_role role_of(uint64_t type) {
  if (LT_LIKELY(!(type & (TGT_MAP_LITERAL | TGT_MAP_PRIVATE | TGT_MAP_ATTACH | TGT_MAP_STRIDED))))
    return OMP_ROLE_DATA;
  if (type & TGT_MAP_LITERAL)
    return type & TGT_MAP_POINTEE && TGT_MAP_PARENT(type) >= 0 ? OMP_ROLE_CAPTURE
                                                               : OMP_ROLE_LITERAL;
  if (type & TGT_MAP_PRIVATE)
    return OMP_ROLE_PRIVATE;
  return type & TGT_MAP_ATTACH ? OMP_ROLE_ATTACH : OMP_ROLE_STRIDED;
}

static bool grow(struct omp_construct *construct) {
  bool is_inline = construct->items == construct->inline_items;
  size_t count = construct->capacity;
  struct omp_item *items = realloc(is_inline ? NULL : construct->items, 2 * count * sizeof *items);
  if (!items)
    return false;
  if (is_inline)
    memcpy(items, construct->inline_items, sizeof construct->inline_items);
  construct->items = items;
  construct->end = items + count;
  construct->capacity = 2 * count;
  return true;
}

static lt_status add(struct omp_construct *construct, int32_t argument, char *base, char *begin,
                     int64_t size, uint64_t type, const char *name) {
  if (LT_UNLIKELY(construct->end == construct->items + construct->capacity) && !grow(construct))
    return &lt_no_host_memory;
  enum omp_role role = role_of(type);
  if (LT_UNLIKELY(size < 0 || (uintptr_t)begin + (size_t)size < (uintptr_t)begin) &&
      role != OMP_ROLE_LITERAL && begin)
    return lt_fail(LT_ERR_INVALID_SIZE, "cannot map %s: a size of %" PRId64 " bytes is impossible",
                   lt_omp_data_label(name, (uintptr_t)begin, 0).text, size);
  /* Nothing is at a null pointer, whatever length the clause gives. */
  if (!begin && role == OMP_ROLE_DATA)
    size = 0;

  struct omp_item *item = construct->end++;
  *item = (struct omp_item){.base = base,
                            .begin = begin,
                            .size = (size_t)size,
                            .type = type,
                            .name = name,
                            .argument = argument,
                            .role = (uint8_t)role};
  if (type & (TGT_MAP_POINTEE | TGT_MAP_ATTACH) && role != OMP_ROLE_LITERAL && base) {
    item->pointer = base;
    if (construct->kind != OMP_EXIT_DATA) /* by then the pointer itself may be gone */
      memcpy((void *)&item->base, base, sizeof item->base);
    if (role == OMP_ROLE_CAPTURE) { /* for `this`, clang passes the field itself as the data */
      item->size = begin == base ? 0 : item->size;
      item->begin = item->base;
    }
  }
  return NULL;
}

/* A piece is judged by where it lies in the item, or where its pointer does. One that is further
 * off goes with the piece before it. */
static bool is_skipped(struct omp_construct *construct, void *base, void *begin, int64_t size,
                       uint64_t type) {
  bool is_pointee = type & (TGT_MAP_POINTEE | TGT_MAP_ATTACH);
  uintptr_t first = (uintptr_t)(is_pointee ? base : begin),
            end = first + (is_pointee ? sizeof base : (size_t)size);
  if (lt_range_covers(&construct->whole, first, first + 1))
    construct->skips_pieces = end <= construct->part.begin || first >= construct->part.end;
  return construct->skips_pieces;
}

void lt_omp_push_mapper_component(void *handle, void *base, void *begin, int64_t size, int64_t type,
                                  const char *name) {
  struct omp_construct *construct = handle;
  if (construct->part.end && is_skipped(construct, base, begin, size, (uint64_t)type))
    return;
  if (!construct->push_failure)
    construct->push_failure =
        add(construct, -1, base, begin, size, (uint64_t)type & ~TGT_MAP_STRIDED, name);
}

/* Mappers use this only to number a member's parent. Members are found by address here, so the
 * count does not matter, and 0 cannot overflow the 16 bits that it has to fit in. */
int64_t lt_omp_mapper_num_components(void *handle) {
  (void)handle;
  return 0;
}

/* A clause's modifiers apply to each clause of its mapper, but compilers pass on only the
 * direction. Whether data is present is asked of the item itself, not of what it points to. */
static void pass_on_modifiers(const struct omp_construct *construct, struct omp_item *piece,
                              uint64_t type) {
  for (; piece != construct->end; piece++) {
    uintptr_t begin = (uintptr_t)piece->begin;
    if (piece->role != OMP_ROLE_DATA)
      continue;
    piece->type |= type & (TGT_MAP_ALWAYS | TGT_MAP_DELETE | TGT_MAP_HOLD);
    if (lt_range_covers(&construct->whole, begin, begin + piece->size))
      piece->type |= type & (TGT_MAP_PRESENT | TGT_MAP_IMPLICIT);
  }
}

/* An implicit map keeps to the part that is there. Gives that, or zeros if it is all or none. */
static struct lt_range part_on_device(struct omp_table *table, struct lt_range whole) {
  lt_omp_table_lock(table);
  const struct lt_range *found = lt_range_map_overlap(&table->mappings, whole.begin, whole.end);
  struct lt_range part =
      found && !lt_range_covers(found, whole.begin, whole.end) ? *found : (struct lt_range){0};
  lt_omp_table_unlock(table);
  return part;
}

static lt_status add_through_mapper(struct omp_construct *construct, const struct tgt_maps *maps,
                                    int32_t i, const char *name) {
  uint64_t type = (uint64_t)maps->types[i];
  uintptr_t begin = (uintptr_t)maps->begins[i];
  ptrdiff_t first_piece = construct->end - construct->items;
  construct->whole = (struct lt_range){begin, begin + (size_t)maps->sizes[i]};
  construct->part = type & TGT_MAP_IMPLICIT && maps->sizes[i] > 0
                        ? part_on_device(&construct->device->table, construct->whole)
                        : (struct lt_range){0};
  construct->skips_pieces = false;
  maps->mappers[i](construct, maps->bases[i], maps->begins[i], maps->sizes[i], maps->types[i],
                   name);
  LT_TRY(construct->push_failure);
  pass_on_modifiers(construct, construct->items + first_piece, type);
  if (!(type & (TGT_MAP_PARAMETER | TGT_MAP_RETURN)))
    return NULL;
  /* The whole is only looked up, to give the kernel its address. */
  type &=
      TGT_MAP_PARAMETER | TGT_MAP_RETURN | TGT_MAP_POINTEE | TGT_MAP_HOLD | TGT_MAP_NULL_IF_ABSENT;
  return add(construct, i, maps->bases[i], (char *)lt_max(begin, construct->part.begin), 0, type,
             name);
}

lt_status lt_omp_items_read(struct omp_construct *construct, const struct tgt_maps *maps) {
  for (int32_t i = 0; i < maps->count; i++) {
    const char *name = maps->names ? maps->names[i] : NULL;
    uint64_t type = (uint64_t)maps->types[i];
    /* A mapper would read through a null pointer. */
    if (maps->mappers && maps->mappers[i] && maps->begins[i] && role_of(type) == OMP_ROLE_DATA)
      LT_TRY(add_through_mapper(construct, maps, i, name));
    else
      LT_TRY(add(construct, i, maps->bases[i], maps->begins[i], maps->sizes[i], type, name));
  }
  return NULL;
}

void lt_omp_items_free(struct omp_construct *construct) {
  if (construct->items != construct->inline_items)
    free(construct->items);
}
