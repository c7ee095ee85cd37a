/* Turns the compiler's arrays into one flat list of items: translates each map type into a role and
 * flags, and expands each item that has a user-defined mapper into its components. */
#include "omp/llvm/items.h"

#include <inttypes.h>
#include <string.h>

#include "omp/common/exports.h"

static unsigned flags_of(uint64_t type) {
#define TRANSLATE(theirs, ours) (type & (theirs) ? (unsigned)(ours) : 0)
  return TRANSLATE(TGT_MAP_TO, LT_MAP_TO) | TRANSLATE(TGT_MAP_FROM, LT_MAP_FROM) |
         TRANSLATE(TGT_MAP_ALWAYS, LT_MAP_ALWAYS) | TRANSLATE(TGT_MAP_DELETE, LT_MAP_DELETE) |
         TRANSLATE(TGT_MAP_PRESENT, LT_MAP_PRESENT) | TRANSLATE(TGT_MAP_HOLD, LT_MAP_HOLD) |
         TRANSLATE(TGT_MAP_IMPLICIT, LT_MAP_IMPLICIT) | TRANSLATE(TGT_MAP_CLOSE, LT_MAP_CLOSE) |
         TRANSLATE(TGT_MAP_PARAMETER, LT_MAP_KERNEL_ARGUMENT) |
         TRANSLATE(TGT_MAP_RETURN, LT_MAP_RETURN_ADDRESS) |
         TRANSLATE(TGT_MAP_NULL_IF_ABSENT, LT_MAP_NULL_IF_ABSENT) |
         TRANSLATE(TGT_MAP_ATTACH, LT_MAP_SIZED_POINTER);
#undef TRANSLATE
}

static enum lt_map_role role_of(uint64_t type) {
  if (LT_LIKELY(!(type & (TGT_MAP_LITERAL | TGT_MAP_PRIVATE | TGT_MAP_ATTACH))))
    return LT_ROLE_DATA;
  if (type & TGT_MAP_LITERAL)
    return type & TGT_MAP_POINTEE && TGT_MAP_PARENT(type) >= 0 ? LT_ROLE_CAPTURE : LT_ROLE_LITERAL;
  return type & TGT_MAP_PRIVATE ? LT_ROLE_PRIVATE : LT_ROLE_ATTACH;
}

LT_COLD static lt_status refuse_size(const struct lt_construct *construct, const char *name,
                                     const char *begin, int64_t size) {
  return lt_fail(LT_ERR_INVALID_SIZE, "cannot map %s: a size of %" PRId64 " bytes is impossible",
                 lt_data_label(construct->source, name, (uintptr_t)begin, 0).text, size);
}

static inline lt_status add(struct lt_construct *construct, int32_t argument, char *base,
                            char *begin, int64_t size, uint64_t type, const char *name) {
  enum lt_map_role role = role_of(type);
  if (LT_UNLIKELY(size < 0 || (uintptr_t)begin + (size_t)size < (uintptr_t)begin) &&
      role != LT_ROLE_LITERAL && begin)
    return refuse_size(construct, name, begin, size);
  /* Nothing is at a null pointer, whatever length the clause gives. */
  if (!begin && role == LT_ROLE_DATA)
    size = 0;

  struct lt_map_item *item = lt_construct_add_item(construct);
  if (LT_UNLIKELY(!item))
    return &lt_no_host_memory;
  *item = (struct lt_map_item){.base = base,
                               .begin = begin,
                               .size = (size_t)size,
                               .name = name,
                               .flags = flags_of(type),
                               .argument = argument,
                               .parent = TGT_MAP_PARENT(type),
                               .role = (uint8_t)role};
  if (type & (TGT_MAP_POINTEE | TGT_MAP_ATTACH) && role != LT_ROLE_LITERAL && base) {
    item->pointer = base;
    if (construct->kind != LT_CONSTRUCT_EXIT_DATA) /* by then the pointer itself may be gone */
      memcpy((void *)&item->base, base, sizeof item->base);
    if (role == LT_ROLE_CAPTURE) { /* for `this`, clang passes the field itself as the data */
      item->size = begin == base ? 0 : item->size;
      item->begin = item->base;
    }
  }
  return NULL;
}

/* One call of a mapper. The mapper passes this back as the handle with each component. */
struct mapper_call {
  struct lt_construct *construct;
  struct lt_range whole; /* the item's storage */
  struct lt_range part;  /* if an implicit map has to keep to the part that is mapped; or zeros */
  bool is_skipping;      /* the last component lay outside that part */
  lt_status failure;
};

/* Whether a component lies outside the part, or has its pointer there. One that is not in the item
 * at all, being reached through several pointers, goes with the component before it. */
static bool is_skipped(struct mapper_call *call, void *base, void *begin, int64_t size,
                       uint64_t type) {
  bool is_pointee = type & (TGT_MAP_POINTEE | TGT_MAP_ATTACH);
  uintptr_t first = (uintptr_t)(is_pointee ? base : begin),
            end = first + (is_pointee ? sizeof base : (size_t)size);
  if (lt_range_covers(&call->whole, first, first + 1))
    call->is_skipping = end <= call->part.begin || first >= call->part.end;
  return call->is_skipping;
}

void lt_omp_push_mapper_component(void *handle, void *base, void *begin, int64_t size, int64_t type,
                                  const char *name) {
  struct mapper_call *call = handle;
  if (call->part.end && is_skipped(call, base, begin, size, (uint64_t)type))
    return;
  if (!call->failure)
    call->failure = add(call->construct, -1, base, begin, size, (uint64_t)type, name);
}

/* Mappers use this only to number a member's parent. The engine finds members by address, so the
 * count does not matter, and 0 cannot overflow the 16 bits that it has to fit in. */
int64_t lt_omp_mapper_num_components(void *handle) {
  (void)handle;
  return 0;
}

/* A clause's modifiers apply to its mapper's components, but compilers pass on only
 * the direction. */
static void pass_on_modifiers(const struct mapper_call *call, struct lt_map_item *component,
                              unsigned flags) {
  for (; component != call->construct->end; component++) {
    uintptr_t begin = (uintptr_t)component->begin;
    if (component->role != LT_ROLE_DATA)
      continue;
    component->flags |= flags & LT_MAP_INHERITED;
    if (lt_range_covers(&call->whole, begin, begin + component->size))
      component->flags |= flags & LT_MAP_INHERITED_BY_MEMBERS;
  }
}

static lt_status add_through_mapper(struct lt_construct *construct, const struct tgt_maps *maps,
                                    int32_t i, const char *name) {
  uint64_t type = (uint64_t)maps->types[i];
  uintptr_t begin = (uintptr_t)maps->begins[i];
  ptrdiff_t first = construct->end - construct->items;
  struct mapper_call call = {.construct = construct,
                             .whole = {begin, begin + (size_t)maps->sizes[i]}};
  if (type & TGT_MAP_IMPLICIT && maps->sizes[i] > 0)
    call.part = lt_map_table_partial_overlap(&construct->device->table, call.whole);
  maps->mappers[i](&call, maps->bases[i], maps->begins[i], maps->sizes[i], maps->types[i], name);
  LT_TRY(call.failure);
  pass_on_modifiers(&call, construct->items + first, flags_of(type));
  if (!(type & (TGT_MAP_PARAMETER | TGT_MAP_RETURN)))
    return NULL;
  /* The item itself is added with no size, only so that its device address is looked up. */
  type &=
      TGT_MAP_PARAMETER | TGT_MAP_RETURN | TGT_MAP_POINTEE | TGT_MAP_HOLD | TGT_MAP_NULL_IF_ABSENT;
  return add(construct, i, maps->bases[i], (char *)lt_max(begin, call.part.begin), 0, type, name);
}

/* Calls the mapper for each run of adjacent elements in a strided section. */
static void map_runs(struct mapper_call *call, const struct tgt_maps *maps,
                     const struct lt_map_item *item, size_t depth, char *at) {
  const struct lt_section *section = item->section;
  if (depth < section->rank) {
    for (size_t i = 0; i < section->dimensions[depth].count && !call->failure; i++)
      map_runs(call, maps, item, depth + 1, at + i * section->dimensions[depth].stride);
    return;
  }
  uint64_t type = (uint64_t)maps->types[item->argument] & (TGT_MAP_TO | TGT_MAP_FROM);
  maps->mappers[item->argument](call, at, at, (int64_t)section->run, (int64_t)type, item->name);
}

/* Completes the last item, which is strided, or replaces it with its mapper's components. */
static lt_status add_section(struct lt_construct *construct, const struct tgt_maps *maps) {
  LT_TRY(lt_omp_read_section(construct, construct->end - 1, maps));
  const struct lt_map_item item = construct->end[-1];
  if (!maps->mappers || !maps->mappers[item.argument] || !item.size || !item.begin)
    return NULL;
  ptrdiff_t first = --construct->end - construct->items;
  struct mapper_call call = {.construct = construct,
                             .whole = {(uintptr_t)item.begin, (uintptr_t)item.begin + item.size}};
  map_runs(&call, maps, &item, 0, item.begin);
  pass_on_modifiers(&call, construct->items + first, item.flags);
  return call.failure;
}

lt_status lt_omp_read_items(struct lt_construct *construct, const struct tgt_maps *maps) {
  for (int32_t i = 0; i < maps->count; i++) {
    const char *name = maps->names ? maps->names[i] : NULL;
    uint64_t type = (uint64_t)maps->types[i];
    bool is_strided = type & TGT_MAP_STRIDED;
    /* A mapper is not called for a null pointer, since it would read through it. */
    if (maps->mappers && maps->mappers[i] && maps->begins[i] && role_of(type) == LT_ROLE_DATA &&
        !is_strided) {
      LT_TRY(add_through_mapper(construct, maps, i, name));
      continue;
    }
    LT_TRY(add(construct, i, maps->bases[i], maps->begins[i], maps->sizes[i], type, name));
    if (LT_UNLIKELY(is_strided))
      LT_TRY(add_section(construct, maps));
    else if (LT_UNLIKELY(type & TGT_MAP_CLOSE) && type & TGT_MAP_LITERAL)
      LT_TRY(lt_omp_check_components(construct, maps));
  }
  return NULL;
}
