/* Encodes handles. Those of platforms and devices are computed from their indices. All others refer
 * to a slot in a table that can be read without a lock. */
#include "ol/handles.h"

#include <stdlib.h>

#include "base/settings.h"
#include "ol/session.h"

/* From the top bit down, a handle holds its kind, generation and index. A slot would have to be
 * reused 2^36 times for a stale handle to be valid again. No user-space address has any of the
 * kind's bits set, so a stray pointer is never taken for a handle. */
enum { INDEX_BITS = 24, GENERATION_BITS = 36, KIND_SHIFT = INDEX_BITS + GENERATION_BITS };
enum { INDICES = 1 << INDEX_BITS, HOST_INDEX = INDICES - 1, CHUNK = 4096 };

_Static_assert(sizeof(void *) == sizeof(uint64_t), "a handle needs 64 bits");

static void *encode(enum lt_ol_kind kind, uint64_t generation, size_t index) {
  generation &= (UINT64_C(1) << GENERATION_BITS) - 1;
  return (void *)((uint64_t)kind << KIND_SHIFT | generation << INDEX_BITS | index);
}

static unsigned kind_of(const void *handle) { return (uintptr_t)handle >> KIND_SHIFT; }
static size_t index_of(const void *handle) { return (uintptr_t)handle % INDICES; }

/* Platforms and devices have the session as their generation. */

static size_t number_of(const struct lt_platform *platform) {
  return (size_t)(platform - lt_platform_at(0));
}

ol_platform_handle_t lt_ol_platform_handle(const struct lt_platform *platform) {
  return encode(LT_OL_PLATFORM, lt_ol_session(), platform ? number_of(platform) : HOST_INDEX);
}

ol_device_handle_t lt_ol_device_handle(const struct lt_device *device) {
  size_t index =
      device ? number_of(device->platform) * LT_MAX_PLATFORM_DEVICES + device->index : HOST_INDEX;
  return encode(LT_OL_DEVICE, lt_ol_session(), index);
}

static struct lt_device *device_at(size_t index) {
  struct lt_platform *platform = lt_platform_at(index / LT_MAX_PLATFORM_DEVICES);
  index %= LT_MAX_PLATFORM_DEVICES;
  if (!platform || !lt_once_is_done(&platform->started) || index >= platform->device_count)
    return NULL;
  return &platform->devices[index];
}

static bool find_computed(enum lt_ol_kind kind, const void *handle, void **object) {
  size_t index = index_of(handle);
  if (handle != encode(kind, lt_ol_session(), index))
    return false;
  if (index == HOST_INDEX)
    *object = NULL;
  else if (kind == LT_OL_DEVICE)
    *object = device_at(index);
  else
    *object = lt_platform_at(index);
  return *object || index == HOST_INDEX;
}

/* All other kinds have slots. Chunks of slots are never moved or freed, so readers need no lock. */

struct slot {
  _Atomic(const void *) handle; /* null while the slot is free */
  _Atomic(void *) object;
  _Atomic uint64_t session;
  uint64_t generation;
  size_t next_free;
};

static struct {
  struct lt_fork_lock lock;
  size_t first_free; /* INDICES if there is none */
  atomic_size_t count;
} slots = {.first_free = INDICES};

static _Atomic(struct slot *) chunks[INDICES / CHUNK];

static struct slot *slot_at(size_t index) {
  struct slot *chunk = atomic_load_explicit(&chunks[index / CHUNK], memory_order_acquire);
  return chunk ? &chunk[index % CHUNK] : NULL;
}

/* The lock is held. */
static lt_status claim_slot(size_t *index) {
  if (slots.first_free != INDICES) {
    *index = slots.first_free;
    slots.first_free = slot_at(*index)->next_free;
    return NULL;
  }
  *index = slots.count;
  if (*index == INDICES)
    return lt_fail(LT_ERR_OUT_OF_RESOURCES, "all %d handles are in use", INDICES);
  if (!slot_at(*index))
    chunks[*index / CHUNK] = calloc(CHUNK, sizeof(struct slot));
  if (!slot_at(*index))
    return &lt_no_host_memory;
  slots.count++;
  return NULL;
}

lt_status lt_ol_handle_make(enum lt_ol_kind kind, void *object, void **handle) {
  size_t index;
  lt_fork_lock_acquire(&slots.lock);
  lt_status error = claim_slot(&index);
  if (!error) {
    struct slot *slot = slot_at(index);
    *handle = encode(kind, ++slot->generation, index);
    atomic_store_explicit(&slot->object, object, memory_order_release);
    atomic_store_explicit(&slot->session, lt_ol_session(), memory_order_release);
    atomic_store_explicit(&slot->handle, *handle, memory_order_release);
  }
  lt_fork_lock_release(&slots.lock);
  return error;
}

static bool find_in_slot(uint64_t session, enum lt_ol_kind kind, const void *handle,
                         void **object) {
  struct slot *slot = kind_of(handle) == kind ? slot_at(index_of(handle)) : NULL;
  if (!slot)
    return false;
  /* The handle is compared last, so that what was read cannot belong to the slot's next user. */
  *object = atomic_load(&slot->object);
  return atomic_load(&slot->session) == session && atomic_load(&slot->handle) == handle;
}

bool lt_ol_handle_find(enum lt_ol_kind kind, const void *handle, void **object) {
  return kind == LT_OL_PLATFORM || kind == LT_OL_DEVICE
             ? find_computed(kind, handle, object)
             : find_in_slot(lt_ol_session(), kind, handle, object);
}

static bool free_slot(const void *handle) {
  size_t index = index_of(handle);
  struct slot *slot = slot_at(index);
  if (!atomic_compare_exchange_strong(&slot->handle, &handle, NULL))
    return false;
  lt_fork_lock_acquire(&slots.lock);
  slot->next_free = slots.first_free;
  slots.first_free = index;
  lt_fork_lock_release(&slots.lock);
  return true;
}

bool lt_ol_handle_take(enum lt_ol_kind kind, const void *handle, void **object) {
  return find_in_slot(lt_ol_session(), kind, handle, object) && free_slot(handle);
}

void lt_ol_handles_sweep(uint64_t session, enum lt_ol_kind kind, void (*release)(void *)) {
  for (size_t index = slots.count; index--;) {
    const void *handle = atomic_load(&slot_at(index)->handle);
    void *object;
    if (find_in_slot(session, kind, handle, &object) && free_slot(handle) && release)
      release(object);
  }
}

lt_status lt_ol_handle_error(enum lt_ol_kind kind, const void *handle, const char *function,
                             const char *parameter) {
  static const struct {
    const char *noun, *cause;
    enum lt_error_code code;
  } kinds[LT_OL_KINDS] = {
      [LT_OL_NO_HANDLE] = {"nothing", "", LT_ERR_INVALID_ARGUMENT},
      [LT_OL_PLATFORM] = {"a platform", "", LT_ERR_INVALID_PLATFORM},
      [LT_OL_DEVICE] = {"a device", "", LT_ERR_INVALID_DEVICE},
      [LT_OL_QUEUE] = {"a queue", "was destroyed, or ", LT_ERR_INVALID_QUEUE},
      [LT_OL_EVENT] = {"an event", "was destroyed, or ", LT_ERR_INVALID_EVENT},
      [LT_OL_PROGRAM] = {"a program", "was destroyed, or ", LT_ERR_INVALID_ARGUMENT},
      [LT_OL_SYMBOL] = {"a symbol", "was destroyed with its program, or ", LT_ERR_INVALID_ARGUMENT},
  };
  unsigned given = kind_of(handle);
  enum lt_error_code code = kinds[kind].code;
  if (given == kind)
    return lt_fail(code, "%s: %s %sis from before the last olShutDown", function, parameter,
                   kinds[kind].cause);
  if (given == LT_OL_NO_HANDLE || given >= LT_OL_KINDS)
    return lt_fail(code, "%s: %s is not a handle", function, parameter);
  return lt_fail(code, "%s: %s is the handle of %s, not of %s", function, parameter,
                 kinds[given].noun, kinds[kind].noun);
}
