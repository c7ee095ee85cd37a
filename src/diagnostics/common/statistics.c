/* Implements the statistics as one chained hash table that only grows. Interned values and counters
 * are entries in it. */
#include "diagnostics/common/statistics.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 1 << 14 };

struct entry {
  struct entry *next;
  enum lt_namespace space;
  size_t key_size;
  alignas(max_align_t) char bytes[]; /* the key, and then the value */
};

static struct entry *buckets[BUCKETS];
static struct lt_counter *counters;

static void reset_totals(struct lt_fork_lock *held) {
  (void)held;
  for (struct lt_counter *counter = counters; counter; counter = counter->next)
    counter->totals = (struct lt_totals){0};
}

static struct lt_fork_lock lock = {.in_child = reset_totals};

void lt_statistics_lock(void) { lt_fork_lock_acquire(&lock); }
void lt_statistics_unlock(void) { lt_fork_lock_release(&lock); }

/* The lock does not record its holder. Any other thread releases it within this time. */
#define LONGEST_HOLD_NS UINT64_C(100000000)

void lt_statistics_break_lock(void) {
  for (struct lt_spin spin = {0}; !lt_lock_try(&lock.lock) && lt_spin(&spin, LONGEST_HOLD_NS);) {
  }
  lt_statistics_unlock();
}

static uint64_t mix(uint64_t state, uint64_t word) {
  state = (state ^ word) * 0x9e3779b97f4a7c15;
  return state ^ state >> 29;
}

/* The profile hashes whole copies with this, so it keeps four independent states that the processor
 * can advance at once. */
uint64_t lt_hash_bytes(const void *bytes, size_t size) {
  enum { STRIDE = 4 * sizeof(uint64_t) };
  uint64_t states[4] = {1, 2, 3, 4}, words[4];
  const char *at = bytes;
  size_t left = size;
  for (; left >= STRIDE; at += STRIDE, left -= STRIDE) {
    memcpy(words, at, sizeof words);
    for (size_t i = 0; i < 4; i++)
      states[i] = mix(states[i], words[i]);
  }
  memset(words, 0, sizeof words);
  memcpy(words, at, left);
  uint64_t hash = size;
  for (size_t i = 0; i < 4; i++)
    hash = mix(hash, mix(states[i], words[i]));
  return hash;
}

void *lt_statistics_slot(enum lt_namespace space, const void *key, size_t key_size,
                         size_t value_size) {
  struct entry **bucket = &buckets[lt_hash_bytes(key, key_size) % BUCKETS], *entry = *bucket;
  size_t offset = lt_align_up(key_size, alignof(max_align_t));
  for (; entry; entry = entry->next)
    if (entry->space == space && entry->key_size == key_size &&
        !memcmp(entry->bytes, key, key_size))
      return entry->bytes + offset;
  entry = value_size ? calloc(1, sizeof *entry + offset + value_size) : NULL;
  if (!entry)
    return NULL;
  *entry = (struct entry){*bucket, space, key_size};
  memcpy(entry->bytes, key, key_size);
  *bucket = entry;
  return entry->bytes + offset;
}

const void *lt_intern_bytes(enum lt_namespace space, const void *bytes, size_t size) {
  lt_statistics_lock();
  bool is_new = !lt_statistics_slot(space, bytes, size, 0);
  void *copy = lt_statistics_slot(space, bytes, size, size + 1);
  if (copy && is_new)
    memcpy(copy, bytes, size);
  lt_statistics_unlock();
  return copy;
}

const char *lt_intern(const char *text, size_t length) {
  const char *copy = lt_intern_bytes(LT_NAMESPACE_STRINGS, text, length);
  return copy ? copy : "";
}

const char *lt_intern_string(const char *text) {
  return text ? lt_intern(text, strlen(text)) : NULL;
}

const char *lt_counter_kind_name(uintptr_t kind) {
  static const char *const names[] = {"kernel",          "to device", "from device",
                                      "between devices", "fill",      "map"};
  return names[kind];
}

struct lt_counter *lt_counter_get(struct lt_counter_key key) {
  static struct lt_counter overflow;
  lt_statistics_lock();
  struct lt_counter *counter =
      lt_statistics_slot(LT_NAMESPACE_COUNTERS, &key, sizeof key, sizeof *counter);
  if (!counter)
    counter = &overflow;
  if (!counter->key.place) {
    *counter = (struct lt_counter){.key = key, .next = counters};
    counters = counter;
  }
  lt_statistics_unlock();
  return counter;
}

uint64_t lt_counter_increment(struct lt_counter *counter, size_t bytes) {
  lt_statistics_lock();
  uint64_t count = ++counter->totals.count;
  counter->totals.bytes += bytes;
  lt_statistics_unlock();
  return count;
}

void lt_counter_add_time(struct lt_counter *counter, uint64_t time) {
  struct lt_totals *totals = &counter->totals;
  if (!totals->timed++ || time < totals->shortest)
    totals->shortest = time;
  if (time > totals->longest)
    totals->longest = time;
  totals->time += time;
}

struct lt_counter *lt_counter_first(void) { return counters; }

const struct lt_counter *lt_counter_find(struct lt_counter_key key) {
  return lt_statistics_slot(LT_NAMESPACE_COUNTERS, &key, sizeof key, 0);
}
