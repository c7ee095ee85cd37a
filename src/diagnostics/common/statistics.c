#include "diagnostics/common/statistics.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <link.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 1 << 14 };

struct entry {
  struct entry *next;
  enum lt_shelf shelf;
  size_t key_size;
  alignas(max_align_t) char bytes[]; /* the key, and then the value */
};

atomic_bool lt_lacks_debug_information;

static struct entry *buckets[BUCKETS];
static struct lt_tally *tallies;

static void forget_totals(struct lt_fork_lock *held) {
  (void)held;
  for (struct lt_tally *tally = tallies; tally; tally = tally->next)
    tally->totals = (struct lt_totals){0};
}

static struct lt_fork_lock lock = {.in_child = forget_totals};

void lt_ledger_lock(void) { lt_fork_lock_acquire(&lock); }
void lt_ledger_unlock(void) { lt_fork_lock_release(&lock); }

static uint64_t mix(uint64_t state, uint64_t word) {
  state = (state ^ word) * 0x9e3779b97f4a7c15;
  return state ^ state >> 29;
}

uint64_t lt_hash_bytes(const void *bytes, size_t size) {
  enum { STRIDE = 4 * sizeof(uint64_t) };
  uint64_t lanes[4] = {1, 2, 3, 4}, words[4];
  const char *at = bytes;
  size_t left = size;
  for (; left >= STRIDE; at += STRIDE, left -= STRIDE) {
    memcpy(words, at, sizeof words);
    for (size_t i = 0; i < 4; i++)
      lanes[i] = mix(lanes[i], words[i]);
  }
  memset(words, 0, sizeof words);
  memcpy(words, at, left);
  uint64_t hash = size;
  for (size_t i = 0; i < 4; i++)
    hash = mix(hash, mix(lanes[i], words[i]));
  return hash;
}

void *lt_ledger_slot(enum lt_shelf shelf, const void *key, size_t key_size, size_t room) {
  struct entry **bucket = &buckets[lt_hash_bytes(key, key_size) % BUCKETS], *entry = *bucket;
  size_t offset = lt_align_up(key_size, alignof(max_align_t));
  for (; entry; entry = entry->next)
    if (entry->shelf == shelf && entry->key_size == key_size &&
        !memcmp(entry->bytes, key, key_size))
      return entry->bytes + offset;
  entry = room ? calloc(1, sizeof *entry + offset + room) : NULL;
  if (!entry)
    return NULL;
  *entry = (struct entry){*bucket, shelf, key_size};
  memcpy(entry->bytes, key, key_size);
  *bucket = entry;
  return entry->bytes + offset;
}

/* A lasting copy of the bytes, with a NUL after them. */
static const void *keep(enum lt_shelf shelf, const void *bytes, size_t size) {
  lt_ledger_lock();
  bool is_new = !lt_ledger_slot(shelf, bytes, size, 0);
  void *copy = lt_ledger_slot(shelf, bytes, size, size + 1);
  if (copy && is_new)
    memcpy(copy, bytes, size);
  lt_ledger_unlock();
  return copy;
}

const char *lt_intern(const char *text, size_t length) {
  const char *copy = keep(LT_SHELF_TEXTS, text, length);
  return copy ? copy : "";
}

const struct lt_place *lt_place_keep(const struct lt_place *place) {
  static const struct lt_place nowhere;
  const struct lt_place *copy = keep(LT_SHELF_PLACES, place, sizeof *place);
  return copy ? copy : &nowhere;
}

/* In the form that addr2line takes. */
static const char *describe_code(const void *caller) {
  Dl_info info;
  struct link_map *object;
  if (!caller || !dladdr1(caller, &info, (void **)&object, RTLD_DL_LINKMAP))
    return NULL;
  char text[200];
  snprintf(text, sizeof text, "%.160s+0x%" PRIxPTR,
           *object->l_name ? basename(object->l_name) : program_invocation_short_name,
           (uintptr_t)caller - 1 - object->l_addr);
  return lt_intern(text, strlen(text));
}

const struct lt_place *lt_place_of_caller(const void *caller) {
  lt_ledger_lock();
  _Atomic(const struct lt_place *) *slot =
      lt_ledger_slot(LT_SHELF_CALLERS, (const void *)&caller, sizeof caller, sizeof *slot);
  lt_ledger_unlock();
  const struct lt_place *place = slot ? *slot : NULL;
  if (!place)
    place = lt_place_keep(&(struct lt_place){.code = describe_code(caller)});
  if (slot)
    *slot = place;
  return place;
}

struct lt_place_text lt_place_text(const struct lt_place *place, bool with_folder) {
  enum { LONGEST_PATH = 280 };
  struct lt_place_text out;
  if (place->file) {
    const char *file = with_folder ? place->file : basename(place->file);
    size_t cut = strlen(file) - lt_min(strlen(file), LONGEST_PATH);
    snprintf(out.text, sizeof out.text, "%s%s:%u", cut ? "..." : "", file + cut,
             (unsigned)place->line);
  } else {
    snprintf(out.text, sizeof out.text, "%s", place->code ? place->code : "");
  }
  return out;
}

struct lt_tally *lt_tally_of(struct lt_subject subject) {
  static struct lt_tally overflow;
  lt_ledger_lock();
  struct lt_tally *tally =
      lt_ledger_slot(LT_SHELF_TALLIES, &subject, sizeof subject, sizeof *tally);
  if (!tally)
    tally = &overflow;
  if (!tally->subject.place) {
    *tally = (struct lt_tally){.subject = subject, .next = tallies};
    tallies = tally;
  }
  lt_ledger_unlock();
  return tally;
}

uint64_t lt_tally_count(struct lt_tally *tally, size_t bytes) {
  lt_ledger_lock();
  uint64_t count = ++tally->totals.count;
  tally->totals.bytes += bytes;
  lt_ledger_unlock();
  return count;
}

void lt_tally_time(struct lt_tally *tally, uint64_t time) {
  struct lt_totals *totals = &tally->totals;
  if (!totals->timed++ || time < totals->shortest)
    totals->shortest = time;
  if (time > totals->longest)
    totals->longest = time;
  totals->time += time;
}

struct lt_tally *lt_tally_first(void) { return tallies; }

const struct lt_tally *lt_tally_find(struct lt_subject subject) {
  return lt_ledger_slot(LT_SHELF_TALLIES, &subject, sizeof subject, 0);
}
