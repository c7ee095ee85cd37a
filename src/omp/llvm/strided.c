/* Reads the dimensions of a strided `target update`, which each version of clang writes in its own
 * way, into the mapping engine's struct lt_section. */
#include "omp/llvm/items.h"

#include "omp/common/compiler.h"

/* clang 23 gives offsets in bytes and ends with {0, element size, 1}. Earlier ones give them as
 * indexes and end with {0, 1, element size}, and their strides include the step. The distance
 * between neighbours is then known only for the innermost dimension; the others are taken to have a
 * step of 1 wherever they have an offset. Arrays of chars end alike in both forms, so for those it
 * depends on the library that holds the construct's constant `types`. */
static size_t offset_in_bytes(const struct tgt_dimension *dimension,
                              const struct tgt_dimension *element, const struct tgt_maps *maps) {
  bool is_in_doubt =
      element->count == 1 && element->stride == 1 && dimension->offset && dimension + 1 != element;
  if (element->count > 1 || (is_in_doubt && lt_omp_llvm_version_at(maps->types) >= 23))
    return dimension->offset;
  return dimension->offset * (dimension + 1 == element ? element->stride : dimension->stride);
}

static bool is_old_element(const struct tgt_dimension *record) {
  return record->offset == 0 && record->count == 1;
}

/* Whether the record at `index` is the last, which describes the element. `size` should be the
 * number of records. But where the innermost length is not a constant, clang
 * 19 to 22 pass that length in bytes, so the element's record has to be recognised. */
static bool is_element(const struct tgt_dimension *given, size_t index, uint64_t size) {
  const struct tgt_dimension *record = given + index;
  if (is_old_element(record))
    return size == index + 1 || size == record[-1].count * record->stride;
  if (size != index + 1 || record->offset != 0 || record->stride != 1)
    return false;
  /* clang 23's element, unless it is an earlier one's run of that many chars. */
  return record->count != size || !is_old_element(record + 1) || record[1].stride != 1;
}

/* clang counts a member's offsets from the member, but gives the struct as its base. The parent's
 * item begins at the right element, provided that it stands for no other member. */
static lt_status start_at_member(struct lt_map_item *item, const struct tgt_maps *maps) {
  int32_t parent = item->parent, next = item->argument + 1;
  if (parent < 0 || item->pointer)
    return NULL;
  if (parent + 1 != item->argument ||
      (next < maps->count && TGT_MAP_PARENT((uint64_t)maps->types[next]) == parent))
    return lt_fail(LT_ERR_UNSUPPORTED,
                   "the compiler does not say where a strided member starts when an update names "
                   "other members of its struct too; give it a directive of its own");
  item->begin = maps->begins[parent];
  return NULL;
}

lt_status lt_omp_read_section(struct lt_construct *construct, struct lt_map_item *item,
                              const struct tgt_maps *maps) {
  const struct tgt_dimension *given = (const struct tgt_dimension *)item->begin;
  uint64_t size = item->size;
  item->begin = item->base;
  item->size = 0;
  if (!size)
    return NULL;
  struct lt_section *section = lt_construct_add_section(construct);
  if (!section)
    return &lt_no_host_memory;
  item->section = section;

  uint64_t known_rank = given->offset - TGT_STARTS_AT_BASE;
  bool starts_at_base = known_rank <= UINT32_MAX;
  while (starts_at_base ? ++section->rank < known_rank : !is_element(given, ++section->rank, size))
    if (section->rank == LT_SECTION_MAX_RANK)
      return lt_fail(LT_ERR_UNSUPPORTED, "a strided update has more than %d dimensions",
                     LT_SECTION_MAX_RANK);
  const struct tgt_dimension *element = given + section->rank;
  item->size = section->run = element->count * element->stride;
  for (size_t i = 0; i < section->rank; i++) {
    section->dimensions[i].count = given[i].count;
    section->dimensions[i].stride = given[i].stride;
    item->begin += starts_at_base ? 0 : offset_in_bytes(&given[i], element, maps);
    item->size =
        item->size && given[i].count ? item->size + (given[i].count - 1) * given[i].stride : 0;
  }
  /* Inner dimensions that have no gaps make the runs longer instead. */
  while (section->rank && section->dimensions[section->rank - 1].stride == section->run)
    section->run *= section->dimensions[--section->rank].count;
  return starts_at_base ? NULL : start_at_member(item, maps);
}
