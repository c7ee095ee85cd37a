/* Copies between a mapping and the host: one at a time, or in a batch if there are many
 * small ones. */
#include "mapping/steps.h"

#include <string.h>

/* Flushing a batch waits for the device, so a construct's first few copies go alone. */
enum { UNBATCHED_COPIES = 16, LONGEST_BATCH = 16384 };

static lt_status move(struct lt_construct *construct, const struct lt_map_item *item, char *on_host,
                      char *on_device, size_t size, unsigned direction, bool transient) {
  struct lt_data_event event;
  event.reported_to = NULL; /* the rest is set only if someone listens */
  if (lt_map_is_observed()) {
    event = (struct lt_data_event){LT_DATA_TO_DEVICE, on_host, on_device,
                                   .to_device = construct->device};
    if (direction == LT_MAP_FROM)
      event = (struct lt_data_event){LT_DATA_FROM_DEVICE, on_device, on_host,
                                     .from_device = construct->device};
    event.size = size;
    event.construct = construct;
    event.item = item;
    event.is_pointer = transient;
    lt_data_event_begin(&event);
  }
  lt_status error =
      direction == LT_MAP_TO
          ? lt_stream_context_upload(construct->context, on_device, on_host, size, transient)
          : lt_stream_context_download(construct->context, on_host, on_device, size);
  event.failure = error;
  lt_data_event_end(&event);
  if (LT_LIKELY(!error))
    return NULL;
  return lt_error_wrap(error, "cannot copy %s %s the device",
                       lt_data_label(construct->source, item->name, (uintptr_t)on_host, size).text,
                       direction == LT_MAP_TO ? "to" : "from");
}

/* Nothing is batched while events are reported, since a listener times and checks each copy. */
static bool joins_batch(struct lt_stream_context *context, const struct lt_mapping *mapping,
                        size_t size) {
  bool is_scratch = !mapping->block.address && !mapping->shared && !mapping->is_permanent;
  return !is_scratch && !lt_device_is_cpu(context->device) && size <= LT_LARGEST_BATCHED_COPY &&
         ++context->small_copies > UNBATCHED_COPIES && !lt_map_is_observed();
}

lt_status lt_transfer_flush_batch(struct lt_construct *construct) {
  struct lt_copy_batch *batch = &construct->context->batch;
  size_t count = batch->count;
  const char *way = batch->is_upload ? "to" : "from";
  lt_status error = lt_copy_batch_flush(batch, construct->context->queue);
  return error ? lt_error_wrap(error, "cannot copy %zu small pieces %s the device", count, way)
               : NULL;
}

static lt_status add_to_batch(struct lt_construct *construct, const struct lt_mapping *mapping,
                              struct lt_batched_copy piece, bool is_upload) {
  struct lt_copy_batch *batch = &construct->context->batch;
  const struct lt_block *block = &mapping->block;
  /* A mapper's copies merge best in one batch, so the limit grows with the items. It bounds the
   * memory of a strided update, which may have any number. */
  size_t most = LONGEST_BATCH + 4 * (size_t)(construct->end - construct->items);
  if (batch->is_upload != is_upload || batch->count == most)
    LT_TRY(lt_transfer_flush_batch(construct));
  batch->is_upload = is_upload;
  piece.allocation = block->slab ? (const void *)block->slab : mapping;
  char *end = piece.device + piece.size;
  if (block->slab && end == lt_mapping_translate(mapping, (void *)mapping->host.end))
    piece.slack = (uint32_t)(block->address + block->size - end);
  return lt_copy_batch_add(batch, piece);
}

lt_status lt_transfer_pointer(struct lt_construct *construct, const struct lt_map_item *item,
                              const struct lt_mapping *holder, char *to, const void *from,
                              size_t size) {
  if (LT_UNLIKELY(holder->is_exposed))
    construct->device->has_exposed_pointers = true;
  if (joins_batch(construct->context, holder, size)) {
    struct lt_batched_copy piece = {to, (char *)from, .size = (uint32_t)size};
    if (size <= sizeof piece.value) {
      memcpy(&piece.value, from, size);
      piece.host = NULL;
    }
    return add_to_batch(construct, holder, piece, true);
  }
  return move(construct, item, (char *)from, to, size, LT_MAP_TO, true);
}

static lt_status copy(struct lt_construct *construct, const struct lt_map_item *item,
                      const struct lt_mapping *mapping, struct lt_range host, unsigned direction) {
  if (host.begin >= host.end)
    return NULL;
  char *on_host = (char *)host.begin, *on_device = lt_mapping_translate(mapping, on_host);
  size_t size = host.end - host.begin;
  if (joins_batch(construct->context, mapping, size))
    return add_to_batch(construct, mapping,
                        (struct lt_batched_copy){on_device, on_host, .size = (uint32_t)size},
                        direction == LT_MAP_TO);
  return move(construct, item, on_host, on_device, size, direction, false);
}

/* Returns the first attached pointer that ends after the address, or an empty range at the top. */
static struct lt_range next_pointer(struct lt_map_table *table, struct lt_mapping *mapping,
                                    uintptr_t address) {
  lt_map_table_lock(table);
  const struct lt_range *found = lt_range_map_from(&mapping->attachments, address);
  struct lt_range pointer = found ? *found : (struct lt_range){UINTPTR_MAX, UINTPTR_MAX};
  lt_map_table_unlock(table);
  return pointer;
}

lt_status lt_transfer_range(struct lt_construct *construct, const struct lt_map_item *item,
                            struct lt_mapping *mapping, const char *begin, size_t size,
                            unsigned direction) {
  if (LT_UNLIKELY(lt_mapping_is_in_place(mapping)))
    return NULL;
  struct lt_range rest = {lt_max((uintptr_t)begin, mapping->host.begin),
                          lt_min((uintptr_t)begin + size, mapping->host.end)};
  /* Attached pointers are skipped, rather than overwritten and then repaired, so that no other
   * thread ever sees a device address on the host or a host address on the device. */
  while (mapping->has_attachments && rest.begin < rest.end) {
    struct lt_range pointer = next_pointer(&construct->device->table, mapping, rest.begin);
    LT_TRY(copy(construct, item, mapping,
                (struct lt_range){rest.begin, lt_min(pointer.begin, rest.end)}, direction));
    rest.begin = pointer.end;
  }
  return copy(construct, item, mapping, rest, direction);
}
