/* `target update`. */
#include "mapping/construct.h"

#include "omp/common/exports.h"
#include "omp/tools/events.h"

enum { MOST_DIMENSIONS = 32 };

/* A strided section, as runs of adjacent bytes. */
struct section {
  char *first;
  size_t run;  /* the length of each */
  size_t span; /* the distance from the first byte to past the last */
  size_t rank;
  struct tgt_dimension dimensions[MOST_DIMENSIONS]; /* outermost first; offsets are in `first` */
};

atomic_bool lt_omp_has_clang_23;

/* Clang 23 gives offsets in bytes and ends with {0, element size, 1}. Earlier ones give them as
 * indexes and end with {0, 1, element size}, and their strides include the step. The distance
 * between neighbours is then known only for the innermost dimension; the others are taken to have a
 * step of 1 wherever they have an offset. */
static size_t offset_in_bytes(const struct tgt_dimension *dimension,
                              const struct tgt_dimension *element) {
  bool has_chars = element->count == 1 && element->stride == 1; /* which end alike in both */
  if (element->count > 1 || (has_chars && lt_omp_has_clang_23))
    return dimension->offset;
  return dimension->offset * (dimension + 1 == element ? element->stride : dimension->stride);
}

static bool is_old_element(const struct tgt_dimension *record) {
  return record->offset == 0 && record->count == 1;
}

/* `size` should be the number of records. But where the innermost length is not a constant, clang
 * 19 to 22 pass that length in bytes, so the element's record has to be recognised. */
static bool is_element(const struct tgt_dimension *given, size_t index, uint64_t size) {
  const struct tgt_dimension *record = given + index;
  if (is_old_element(record))
    return size == index + 1 || size == record[-1].count * record->stride;
  if (size != index + 1 || record->offset != 0 || record->stride != 1)
    return false;
  /* Clang 23's element, unless it is an earlier one's run of that many chars. */
  return record->count != size || !is_old_element(record + 1) || record[1].stride != 1;
}

/* Clang counts a member's offsets from the member, but gives the struct as its base. The parent's
 * entry begins at the right element, provided that it stands for no other member. */
static lt_status start_at_member(const struct omp_item *item, const struct tgt_maps *maps,
                                 struct section *section) {
  int32_t parent = TGT_MAP_PARENT(item->type), next = item->argument + 1;
  if (parent < 0 || item->pointer)
    return NULL;
  if (parent + 1 != item->argument ||
      (next < maps->count && TGT_MAP_PARENT((uint64_t)maps->types[next]) == parent))
    return lt_fail(LT_ERR_UNSUPPORTED,
                   "the compiler does not say where a strided member starts when an update names "
                   "other members of its struct too; give it a directive of its own");
  section->first = maps->begins[parent];
  return NULL;
}

static lt_status read_section(const struct omp_item *item, const struct tgt_maps *maps,
                              struct section *section) {
  const struct tgt_dimension *given = maps->begins[item->argument];
  uint64_t size = (uint64_t)maps->sizes[item->argument];
  section->first = item->base;
  section->rank = section->run = section->span = 0;
  if (!size)
    return NULL;
  uint64_t known_rank = given->offset - TGT_STARTS_AT_BASE;
  bool starts_at_base = known_rank <= UINT32_MAX;
  while (starts_at_base ? ++section->rank < known_rank : !is_element(given, ++section->rank, size))
    if (section->rank == MOST_DIMENSIONS)
      return lt_fail(LT_ERR_UNSUPPORTED, "a strided update has more than %d dimensions",
                     MOST_DIMENSIONS);
  const struct tgt_dimension *element = given + section->rank;
  section->span = section->run = element->count * element->stride;
  for (size_t i = 0; i < section->rank; i++) {
    section->dimensions[i] = given[i];
    section->first += starts_at_base ? 0 : offset_in_bytes(&given[i], element);
    section->span = section->span && given[i].count
                        ? section->span + (given[i].count - 1) * given[i].stride
                        : 0;
  }
  if (!starts_at_base)
    LT_TRY(start_at_member(item, maps, section));
  while (section->rank && section->dimensions[section->rank - 1].stride == section->run)
    section->run *= section->dimensions[--section->rank].count;
  return NULL;
}

static lt_status move(struct omp_construct *construct, struct omp_item *item, const char *begin,
                      size_t size) {
  if (item->type & TGT_MAP_TO)
    LT_TRY(lt_omp_transfer(construct, item, item->mapping, begin, size, TGT_MAP_TO));
  if (item->type & TGT_MAP_FROM)
    LT_TRY(lt_omp_transfer(construct, item, item->mapping, begin, size, TGT_MAP_FROM));
  return NULL;
}

static lt_status move_runs(struct omp_construct *construct, struct omp_item *item,
                           const struct section *section, size_t depth, const char *at) {
  if (depth == section->rank)
    return move(construct, item, at, section->run);
  for (uint64_t i = 0; i < section->dimensions[depth].count; i++)
    LT_TRY(
        move_runs(construct, item, section, depth + 1, at + i * section->dimensions[depth].stride));
  return NULL;
}

/* For the lookup, a strided item stands as the range that it spans. */
static lt_status span_section(struct omp_item *item, const struct tgt_maps *maps) {
  struct section section;
  LT_TRY(read_section(item, maps, &section));
  item->begin = section.first;
  item->size = section.span;
  item->role = OMP_ROLE_DATA;
  return NULL;
}

static lt_status move_section(struct omp_construct *construct, struct omp_item *item,
                              const struct tgt_maps *maps) {
  struct section section;
  LT_TRY(read_section(item, maps, &section));
  return move_runs(construct, item, &section, 0, section.first);
}

lt_status lt_omp_update(struct omp_construct *construct, const struct tgt_maps *maps) {
  OMP_EACH_ITEM (item, construct)
    if (item->role == OMP_ROLE_STRIDED)
      LT_TRY(span_section(item, maps));
  struct omp_table *table = &construct->device->table;
  lt_omp_table_lock(table);
  lt_status error = lt_omp_hold_present(construct);
  if (!error && lt_omp_is_watched())
    lt_omp_watch_counts(construct);
  lt_omp_table_unlock(table);
  LT_TRY(error);

  OMP_EACH_ITEM (item, construct)
    if (item->mapping && item->size)
      LT_TRY(item->type & TGT_MAP_STRIDED ? move_section(construct, item, maps)
                                          : move(construct, item, item->begin, item->size));
  return lt_omp_end_transfers(construct);
}
