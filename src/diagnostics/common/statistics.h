/* What the diagnostics remember of a run: places, names and totals. All of it lives as long as the
 * process, and grows with the program's source rather than with its running time. */
#pragma once
#include "core/device/device.h"

/* Guards the ledger, the trace and the spans. Nothing that calls the loader or waits for a queue
 * may hold it. */
void lt_ledger_lock(void);
void lt_ledger_unlock(void);

/* Which part of the diagnostics a key belongs to. */
enum lt_shelf {
  LT_SHELF_TEXTS,
  LT_SHELF_PLACES,
  LT_SHELF_CALLERS,
  LT_SHELF_SYMBOLS,
  LT_SHELF_TALLIES,
  LT_SHELF_CLOCKS,
  LT_SHELF_HISTORIES,
  LT_SHELF_DEVICE_POINTERS,
};

/* The lock is held. Gives the `room` bytes that are kept under the key, and start as zeros. Null if
 * memory has run out; or, with a `room` of 0, if nothing is kept there. */
void *lt_ledger_slot(enum lt_shelf shelf, const void *key, size_t key_size, size_t room);

uint64_t lt_hash_bytes(const void *bytes, size_t size);

/* The rest take the lock themselves. Equal arguments give the same pointer, which is never null. */

const char *lt_intern(const char *text, size_t length);

struct lt_place {
  const char *file, *function; /* null if unknown */
  const char *code;            /* "solver+0x1a2b" or "relax:41", if the file is unknown */
  uintptr_t line;
};

const struct lt_place *lt_place_keep(const struct lt_place *place);

/* The place of the call that returns to `caller`, which may be null. */
const struct lt_place *lt_place_of_caller(const void *caller);

/* "solver.c:41", "solver+0x1a2b" or "". */
struct lt_place_text {
  char text[320];
};
struct lt_place_text lt_place_text(const struct lt_place *place, bool with_folder);

enum lt_topic {
  LT_TOPIC_KERNEL,
  LT_TOPIC_TO_DEVICE,
  LT_TOPIC_FROM_DEVICE,
  LT_TOPIC_BETWEEN_DEVICES,
  LT_TOPIC_FILL,
  LT_TOPIC_MAPPING,
  LT_TOPIC_CHECK, /* and those above it are the check's */
};

struct lt_subject {
  uintptr_t topic;
  const struct lt_place *place;
  const char *name; /* interned */
  const struct lt_device *device;
};

/* The lock guards the totals. A forked child starts with zeros. Times are in nanoseconds. */
struct lt_tally {
  struct lt_subject subject;
  struct lt_tally *next;
  struct lt_totals {
    uint64_t count, bytes, time;
    uint64_t timed, shortest, longest;
    uint64_t wasted, wasted_bytes;
  } totals;
};

struct lt_tally *lt_tally_of(struct lt_subject subject);

/* Counts one more, and gives the new count. */
uint64_t lt_tally_count(struct lt_tally *tally, size_t bytes);

/* The lock is held for these. */
void lt_tally_time(struct lt_tally *tally, uint64_t time);
struct lt_tally *lt_tally_first(void);
const struct lt_tally *lt_tally_find(struct lt_subject subject); /* or null */

/* Set once a construct has come without its source line. */
extern atomic_bool lt_lacks_debug_information;
