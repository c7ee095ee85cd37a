/* The statistics of a run: counters, interned strings, and a table in which each part of the
 * diagnostics can keep values. Nothing here is ever freed, so its size should follow that of the
 * program's source and not its running time. Any thread may call. */
#pragma once
#include "core/device/device.h"
#include "diagnostics/common/places.h"

/* The statistics lock protects everything here, and also the spans, the trace and the profile. It
 * comes after the check's lock. Its holder must not call the dynamic loader or wait for a queue. */
void lt_statistics_lock(void);
void lt_statistics_unlock(void);

/* Frees the lock if a call that will never resume holds it. */
void lt_statistics_break_lock(void);

/* Needs no lock. */
uint64_t lt_hash_bytes(const void *bytes, size_t size);

/* The table */

/* Each use of the table has a namespace, so that equal keys of different uses do not collide. */
enum lt_namespace {
  LT_NAMESPACE_STRINGS,
  LT_NAMESPACE_COUNTERS,
  LT_NAMESPACE_PLACES, /* this and the next two are for common/places.c */
  LT_NAMESPACE_CALLERS,
  LT_NAMESPACE_SYMBOLS,
  LT_NAMESPACE_CLOCKS,          /* trace/span.c */
  LT_NAMESPACE_HISTORIES,       /* profile/redundancy.c */
  LT_NAMESPACE_DEVICE_POINTERS, /* check/pointers.c */
};

/* Returns the value stored under the key, first adding one of `value_size` zero bytes if there is
 * none. A `value_size` of 0 only looks. Returns null if nothing was found or added. The key is
 * copied, and the value never moves. The caller holds the lock. */
void *lt_statistics_slot(enum lt_namespace space, const void *key, size_t key_size,
                         size_t value_size);

/* Interning. These take the lock, and return a permanent copy with a NUL after it. Equal contents
 * get the same pointer, so interned values can be compared and hashed by address. */

/* Returns null if memory has run out. */
const void *lt_intern_bytes(enum lt_namespace space, const void *bytes, size_t size);

/* These return "" if memory has run out. The second returns null for a null `text`. */
const char *lt_intern(const char *text, size_t length);
const char *lt_intern_string(const char *text);

/* Counters */

enum lt_counter_kind {
  LT_COUNTER_KERNEL,
  LT_COUNTER_TO_DEVICE,
  LT_COUNTER_FROM_DEVICE,
  LT_COUNTER_BETWEEN_DEVICES,
  LT_COUNTER_FILL,
  LT_COUNTER_MAPPING,
  LT_COUNTER_CHECK, /* check/findings.c gives meaning to this and all higher numbers */
};

/* Returns "kernel", "to device" and so on, for a kind below LT_COUNTER_CHECK. The profile's and the
 * trace's formats include these names. */
const char *lt_counter_kind_name(uintptr_t kind);

/* What a counter counts. It is compared as bytes, so it must have no padding. */
struct lt_counter_key {
  uintptr_t kind;                 /* an lt_counter_kind */
  const struct lt_place *place;   /* interned, and never null */
  const char *name;               /* of a kernel, variable or routine; interned */
  const struct lt_device *device; /* null for the check's counters */
};

/* The lock protects the totals. A forked child starts with all of them at zero. */
struct lt_counter {
  struct lt_counter_key key;
  struct lt_counter *next;
  struct lt_totals {
    uint64_t count, bytes;
    uint64_t timed;                      /* how many of the operations have a time */
    uint64_t time, shortest, longest;    /* of those, in nanoseconds */
    uint64_t redundant, redundant_bytes; /* see profile/redundancy.h */
  } totals;
};

/* Finds or adds the counter, under the lock. Never returns null: once memory has run out, all new
 * keys share one counter. */
struct lt_counter *lt_counter_get(struct lt_counter_key key);

/* Counts one operation of that size, under the lock, and returns the new count. */
uint64_t lt_counter_increment(struct lt_counter *counter, size_t bytes);

/* The caller holds the lock for the following. */

void lt_counter_add_time(struct lt_counter *counter, uint64_t time);

/* Returns the head of the list of all counters, or null. */
struct lt_counter *lt_counter_first(void);

/* Returns null if there is no such counter. */
const struct lt_counter *lt_counter_find(struct lt_counter_key key);
