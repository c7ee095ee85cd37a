#include "diagnostics/profile/redundancy.h"

#include <stdlib.h>

#include "base/range_map.h"
#include "base/settings.h"
#include "core/memory/pinning.h"
#include "core/queue/instrumentation.h"

/* Smaller ones are scalars, which often have the same value by chance. */
enum { SMALLEST = 256, MOST_RECORDS = 1 << 16 };

/* What last happened to a range of the host's memory. */
struct record {
  struct lt_range host;
  const void *on_device;
  uint64_t hash;
};

static void drop(struct lt_range_map *records, struct lt_range *range) {
  lt_range_map_remove(records, range);
  free(LT_CONTAINER(range, struct record, host));
}

/* Puts the record in place of those that it overlaps. True if the same one was there. */
static bool repeats(struct lt_range_map *records, struct record now) {
  struct lt_range *range = lt_range_map_find(records, now.host.begin);
  if (range && range->begin == now.host.begin && range->end == now.host.end) {
    struct record *last = LT_CONTAINER(range, struct record, host);
    bool is_same = last->on_device == now.on_device && last->hash == now.hash;
    *last = now;
    return is_same;
  }
  while ((range = lt_range_map_overlap(records, now.host.begin, now.host.end)))
    drop(records, range);
  if (records->count == MOST_RECORDS)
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
static void judge(struct lt_tally *tally, struct record now) {
  bool is_mapping = tally->subject.topic == LT_TOPIC_MAPPING;
  uintptr_t key = is_mapping ? (uintptr_t)tally : (uintptr_t)tally->subject.device;
  lt_ledger_lock();
  struct lt_range_map *history =
      lt_ledger_slot(LT_SHELF_HISTORIES, &key, sizeof key, sizeof *history);
  if (history && repeats(history, now)) {
    tally->totals.wasted++;
    tally->totals.wasted_bytes += now.host.end - now.host.begin;
  }
  lt_ledger_unlock();
}

static struct lt_range range_of(const void *host, size_t size) {
  return (struct lt_range){(uintptr_t)host, (uintptr_t)host + size};
}

static void judge_exchange(const struct lt_exchange *exchange) {
  judge(exchange->tally,
        (struct record){range_of(exchange->host, exchange->size), exchange->on_device,
                        lt_hash_bytes(exchange->host, exchange->size)});
}

/* Whether the stream may have yet to write the host's bytes. */
static bool is_in_flux(struct lt_queue *queue, const struct lt_exchange *exchange) {
  if (!lt_queue_stream_may_be_busy(queue))
    return false;
  const struct lt_device *device = lt_queue_device(queue);
  return exchange->tally->subject.topic == LT_TOPIC_FROM_DEVICE || lt_queue_has_readbacks(queue) ||
         device->info.reaches_host_memory || lt_pinned_extent(device, exchange->host);
}

static bool look_step(struct lt_queue *queue, void *data, bool may_block) {
  bool must_wait = is_in_flux(queue, data);
  if (must_wait && !may_block)
    return false;
  if (!must_wait || !lt_queue_sync_in_step(queue))
    judge_exchange(data);
  free(data);
  return true;
}

void lt_waste_look_at(const struct lt_exchange *exchange) {
  if (!lt_settings()->profile || !exchange->tally || exchange->size < SMALLEST)
    return;
  if (!exchange->queue) {
    judge_exchange(exchange);
    return;
  }
  struct lt_exchange *copy = malloc(sizeof *copy);
  if (!copy)
    return;
  *copy = *exchange;
  if (lt_queue_step(exchange->queue, look_step, copy))
    free(copy);
}

void lt_waste_note_mapping(struct lt_tally *tally, const void *host, size_t size) {
  if (lt_settings()->profile && size >= SMALLEST)
    judge(tally, (struct record){.host = range_of(host, size)});
}
