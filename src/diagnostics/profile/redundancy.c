/* Keeps a history of the last copy or mapping of each range of host memory. A copy is redundant if
 * its bytes have the same hash as the last copy of that range, in either direction. A mapping is
 * redundant if the same clause mapped the same range before. */
#include "diagnostics/profile/redundancy.h"

#include <stdlib.h>

#include "base/range_map.h"
#include "base/settings.h"
#include "core/memory/pinned_pages.h"
#include "core/queue/instrumentation.h"

/* Ranges below MIN_BYTES are mostly scalars, which often have the same value by chance. */
enum { MIN_BYTES = 256, MAX_RECORDS = 1 << 16 };

/* The last copy or mapping of a range of host memory. For a mapping, only `host` is set. */
struct record {
  struct lt_range host;
  const void *on_device;
  uint64_t hash;
};

static void drop(struct lt_range_map *records, struct lt_range *range) {
  lt_range_map_remove(records, range);
  free(LT_CONTAINER(range, struct record, host));
}

/* Puts the record in place of those that it overlaps. Returns true if an equal one was there. */
static bool replace_record(struct lt_range_map *records, struct record now) {
  struct lt_range *range = lt_range_map_find(records, now.host.begin);
  if (range && range->begin == now.host.begin && range->end == now.host.end) {
    struct record *last = LT_CONTAINER(range, struct record, host);
    bool is_same = last->on_device == now.on_device && last->hash == now.hash;
    *last = now;
    return is_same;
  }
  while ((range = lt_range_map_overlap(records, now.host.begin, now.host.end)))
    drop(records, range);
  if (records->count == MAX_RECORDS)
    drop(records, lt_range_map_from(records, 0));
  struct record *record = malloc(sizeof *record);
  if (record) {
    *record = now;
    if (lt_range_map_insert(records, &record->host))
      free(record);
  }
  return false;
}

/* Copies have one history for each device, and mappings one for each line and variable. */
static void count_if_redundant(struct lt_counter *counter, struct record now) {
  bool is_mapping = counter->key.kind == LT_COUNTER_MAPPING;
  uintptr_t owner = is_mapping ? (uintptr_t)counter : (uintptr_t)counter->key.device;
  lt_statistics_lock();
  struct lt_range_map *history =
      lt_statistics_slot(LT_NAMESPACE_HISTORIES, &owner, sizeof owner, sizeof *history);
  if (history && replace_record(history, now)) {
    counter->totals.redundant++;
    counter->totals.redundant_bytes += now.host.end - now.host.begin;
  }
  lt_statistics_unlock();
}

static struct lt_range range_of(const void *host, size_t size) {
  return (struct lt_range){(uintptr_t)host, (uintptr_t)host + size};
}

static void hash_copy(const struct lt_host_copy *copy) {
  count_if_redundant(copy->counter,
                     (struct record){range_of(copy->host, copy->size), copy->on_device,
                                     lt_hash_bytes(copy->host, copy->size)});
}

/* Whether work on the stream may yet write the bytes that are to be hashed: the download itself, a
 * pending readback, or a kernel or copy that can reach that host memory. */
static bool stream_may_write_host(struct lt_queue *queue, const struct lt_host_copy *copy) {
  if (!lt_queue_stream_may_be_busy(queue))
    return false;
  const struct lt_device *device = lt_queue_device(queue);
  return copy->counter->key.kind == LT_COUNTER_FROM_DEVICE || lt_queue_has_readbacks(queue) ||
         device->info.reaches_host_memory || lt_pinned_extent(device, copy->host);
}

static bool hash_step(struct lt_queue *queue, void *data, bool may_block) {
  bool must_wait = stream_may_write_host(queue, data);
  if (must_wait && !may_block)
    return false;
  if (!must_wait || !lt_queue_sync_in_step(queue))
    hash_copy(data);
  free(data);
  return true;
}

void lt_redundancy_note_copy(const struct lt_host_copy *copy) {
  if (!lt_settings()->profile || !copy->counter || copy->size < MIN_BYTES)
    return;
  if (!copy->queue) {
    hash_copy(copy);
    return;
  }
  struct lt_host_copy *saved = malloc(sizeof *saved);
  if (!saved)
    return;
  *saved = *copy;
  if (lt_queue_submit_callback(copy->queue, hash_step, saved))
    free(saved);
}

void lt_redundancy_note_mapping(struct lt_counter *counter, const void *host, size_t size) {
  if (lt_settings()->profile && size >= MIN_BYTES)
    count_if_redundant(counter, (struct record){.host = range_of(host, size)});
}
