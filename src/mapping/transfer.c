/* Copies between a mapping and the host. */
#include "mapping/construct.h"

#include <string.h>

#include "omp/common/report.h"
#include "omp/tools/events.h"

/* A batch costs a wait, which a few copies would not repay. */
enum { UNBATCHED_COPIES = 16, LONGEST_BATCH = 16384 };

static lt_status move(struct omp_construct *construct, const struct omp_item *item, char *on_host,
                      char *on_device, size_t size, unsigned direction, bool transient) {
  struct omp_data_event event;
  event.has_begun = false;
  if (lt_omp_is_watched()) {
    event = (struct omp_data_event){OMP_DATA_TO_DEVICE, on_host, on_device,
                                    .to_device = construct->device};
    if (direction == TGT_MAP_FROM)
      event = (struct omp_data_event){OMP_DATA_FROM_DEVICE, on_device, on_host,
                                      .from_device = construct->device};
    event.size = size;
    event.name = item->name;
    event.construct = construct;
    event.item = item;
    event.is_pointer = transient;
    lt_omp_watch_data_begin_now(&event);
  }
  lt_status error = direction == TGT_MAP_TO
                        ? lt_omp_lane_upload(construct->lane, on_device, on_host, size, transient)
                        : lt_omp_lane_download(construct->lane, on_host, on_device, size);
  event.failure = error;
  lt_omp_watch_data_end(&event);
  if (LT_LIKELY(!error))
    return NULL;
  return lt_error_wrap(error, "cannot copy %s %s the device",
                       lt_omp_data_label(item->name, (uintptr_t)on_host, size).text,
                       direction == TGT_MAP_TO ? "to" : "from");
}

/* Each copy of a batch is made later, so whoever watches copies has to get them one by one. */
static bool joins_batch(struct omp_lane *lane, const struct omp_mapping *mapping, size_t size) {
  bool is_scratch = !mapping->block.address && !mapping->is_permanent;
  return !is_scratch && !lt_device_is_cpu(lane->core) && size <= OMP_LARGEST_PIECE &&
         ++lane->small_copies > UNBATCHED_COPIES && !lt_omp_is_watched();
}

lt_status lt_omp_flush_batch(struct omp_construct *construct) {
  struct omp_batch *batch = &construct->lane->batch;
  size_t count = batch->count;
  const char *way = batch->is_upload ? "to" : "from";
  lt_status error = lt_omp_batch_flush(batch, construct->lane->queue);
  return error ? lt_error_wrap(error, "cannot copy %zu small pieces %s the device", count, way)
               : NULL;
}

static lt_status add_to_batch(struct omp_construct *construct, const struct omp_mapping *mapping,
                              struct omp_piece piece, bool is_upload) {
  struct omp_batch *batch = &construct->lane->batch;
  const struct lt_block *block = &mapping->block;
  /* A mapper's pieces merge best all at once, but a strided update may have any number. */
  size_t most = LONGEST_BATCH + 4 * (size_t)(construct->end - construct->items);
  if (batch->is_upload != is_upload || batch->count == most)
    LT_TRY(lt_omp_flush_batch(construct));
  batch->is_upload = is_upload;
  piece.allocation = block->slab ? (const void *)block->slab : mapping;
  char *end = piece.device + piece.size;
  if (block->slab && end == lt_omp_translate(mapping, (void *)mapping->host.end))
    piece.slack = (uint32_t)(block->address + block->size - end);
  return lt_omp_batch_add(batch, piece);
}

static void check_for_twin(const struct omp_construct *construct, struct omp_mapping *mapping) {
  if (LT_LIKELY(!mapping->has_twin) || !atomic_exchange(&mapping->has_twin, false))
    return;
  const char *name = mapping->entry->name, *link = strstr(name, "_decl_tgt_ref_ptr");
  lt_omp_warn(
      construct->where,
      "several libraries have their own copy of the declare-target '%.*s' on the device, and "
      "maps and updates reach only the first one's\n  If regions in more than one of them use "
      "it, they will disagree: declare it in one library only.",
      (int)(link ? (size_t)(link - name) : strlen(name)), name);
}

lt_status lt_omp_send_value(struct omp_construct *construct, const struct omp_item *item,
                            const struct omp_mapping *holder, char *to, const void *from,
                            size_t size) {
  check_for_twin(construct, (struct omp_mapping *)holder);
  if (joins_batch(construct->lane, holder, size)) {
    struct omp_piece piece = {to, (char *)from, .size = (uint32_t)size};
    if (size <= sizeof piece.value) {
      memcpy(&piece.value, from, size);
      piece.host = NULL;
    }
    return add_to_batch(construct, holder, piece, true);
  }
  return move(construct, item, (char *)from, to, size, TGT_MAP_TO, true);
}

static lt_status copy(struct omp_construct *construct, const struct omp_item *item,
                      const struct omp_mapping *mapping, struct lt_range host, unsigned direction) {
  if (host.begin >= host.end)
    return NULL;
  char *on_host = (char *)host.begin, *on_device = lt_omp_translate(mapping, on_host);
  size_t size = host.end - host.begin;
  if (joins_batch(construct->lane, mapping, size))
    return add_to_batch(construct, mapping,
                        (struct omp_piece){on_device, on_host, .size = (uint32_t)size},
                        direction == TGT_MAP_TO);
  return move(construct, item, on_host, on_device, size, direction, false);
}

/* The first attached pointer that ends after the address, or an empty range at memory's top. */
static struct lt_range next_pointer(struct omp_table *table, struct omp_mapping *mapping,
                                    uintptr_t address) {
  lt_omp_table_lock(table);
  const struct lt_range *found = lt_range_map_from(&mapping->attachments, address);
  struct lt_range pointer = found ? *found : (struct lt_range){UINTPTR_MAX, UINTPTR_MAX};
  lt_omp_table_unlock(table);
  return pointer;
}

lt_status lt_omp_transfer(struct omp_construct *construct, const struct omp_item *item,
                          struct omp_mapping *mapping, const char *begin, size_t size,
                          unsigned direction) {
  if (LT_UNLIKELY(lt_omp_mapping_is_in_place(mapping)))
    return NULL;
  check_for_twin(construct, mapping);
  struct lt_range rest = {lt_max((uintptr_t)begin, mapping->host.begin),
                          lt_min((uintptr_t)begin + size, mapping->host.end)};
  /* Going round them, rather than repairing them afterwards, means that no other thread ever sees
   * the wrong side's value in a pointer. */
  while (mapping->has_attachments && rest.begin < rest.end) {
    struct lt_range pointer = next_pointer(&construct->device->table, mapping, rest.begin);
    LT_TRY(copy(construct, item, mapping,
                (struct lt_range){rest.begin, lt_min(pointer.begin, rest.end)}, direction));
    rest.begin = pointer.end;
  }
  return copy(construct, item, mapping, rest, direction);
}
