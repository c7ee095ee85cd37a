/* Implements allocation, registration, copies and fills. Copies and fills are checked against the
 * allocations and variables that Lighter knows. */
#include "ol/implementation.h"

#include "ol/handles.h"
#include "ol/session.h"
#include "ol/variables.h"

LT_OL_SAME(OL_ALLOC_TYPE_HOST, LT_MEMORY_PINNED);
LT_OL_SAME(OL_ALLOC_TYPE_DEVICE, LT_MEMORY_DEVICE);
LT_OL_SAME(OL_ALLOC_TYPE_MANAGED, LT_MEMORY_MANAGED);

lt_status lt_ol_alloc_aligned(struct lt_device *device, ol_alloc_type_t type, size_t size,
                              size_t alignment, void **out) {
  if (!alignment || alignment & (alignment - 1))
    return lt_fail(LT_ERR_INVALID_VALUE, "an alignment of %zu is not a power of two", alignment);
  return lt_memory_alloc(device, (enum lt_memory_kind)type, size, alignment,
                         lt_ol_owner(lt_ol_session()), out);
}

lt_status lt_ol_alloc(struct lt_device *device, ol_alloc_type_t type, size_t size, void **out) {
  return lt_ol_alloc_aligned(device, type, size, LT_ALIGNMENT, out);
}

lt_status lt_ol_memory_info(const void *address, ol_mem_info_t what, struct lt_ol_reply reply) {
  struct lt_allocation found;
  if (!lt_memory_find(address, &found))
    return lt_fail(LT_ERR_NOT_FOUND, "no live allocation holds the address");
  switch (what) {
  case OL_MEM_INFO_DEVICE:
    return LT_OL_REPLY(reply, void *, lt_ol_device_handle(found.device));
  case OL_MEM_INFO_BASE:
    return LT_OL_REPLY(reply, void *, found.base);
  case OL_MEM_INFO_SIZE:
    return LT_OL_REPLY(reply, size_t, found.size);
  default:
    return LT_OL_REPLY(reply, ol_alloc_type_t, (ol_alloc_type_t)found.kind);
  }
}

/* Finds the allocation or variable that the bytes start in, and checks that they end there too.
 * Leaves found->device null if there is none. `name` is the pointer's, for messages. */
static lt_status locate(const char *name, const void *address, size_t size,
                        struct lt_allocation *found) {
  uintptr_t end;
  found->device = NULL;
  if (size > PTRDIFF_MAX || __builtin_add_overflow((uintptr_t)address, size, &end))
    return lt_fail(LT_ERR_INVALID_SIZE, "%zu bytes from %s run past the end of the address space",
                   size, name);
  if (!size || (!lt_memory_find(address, found) && !lt_ol_variable_find(address, found)))
    return NULL;
  size_t offset = (uintptr_t)address - (uintptr_t)found->base;
  if (size > found->size - offset)
    return lt_fail(LT_ERR_INVALID_SIZE,
                   "%zu bytes from %s run past the end of its memory: it is at offset %zu of %zu "
                   "bytes on %s",
                   size, name, offset, found->size, found->device->label);
  return NULL;
}

/* For bytes that are named as the device's, and are in no allocation or variable. They may be
 * another library's, so only what is known to be wrong fails. */
static lt_status check_unlocated(const char *name, const void *address, size_t size,
                                 struct lt_device *device) {
  if (!device || !size)
    return NULL;
  LT_TRY(lt_memory_check_not_freed(device, address, name));
  return lt_pinned_check_bounds(device, address, size, name);
}

static lt_status wrong_device(const char *name, const struct lt_allocation *found,
                              const struct lt_device *given) {
  return lt_fail(LT_ERR_INVALID_DEVICE, "%s points to memory of %s, not of %s", name,
                 found->device->label, given ? given->label : "the host");
}

/* Checks one end of a copy. The caller may name any device for memory that both the host and the
 * device can reach, so this replaces *device by the one that the core should be told. */
static lt_status check_copy_end(const char *name, const void *address, size_t size,
                                struct lt_device **device) {
  struct lt_allocation found;
  LT_TRY(locate(name, address, size, &found));
  if (!found.device) {
    LT_TRY(check_unlocated(name, address, size, *device));
    if (*device && lt_is_pinned(*device, address))
      *device = NULL;
    return NULL;
  }
  if (found.kind == LT_MEMORY_DEVICE && found.device != *device)
    return wrong_device(name, &found, *device);
  *device = found.kind == LT_MEMORY_PINNED ? NULL : found.device;
  return NULL;
}

static lt_status end_span(struct lt_span *span, lt_status outcome) {
  if (LT_UNLIKELY(span))
    lt_diagnostics->after(span, outcome);
  return outcome;
}

lt_status lt_ol_copy(struct lt_ol_queue *queue, void *to, struct lt_device *to_device,
                     const void *from, struct lt_device *from_device, size_t size) {
  if (queue && !to_device && !from_device)
    return lt_fail(LT_ERR_INVALID_ARGUMENT, "a copy from the host to the host takes no queue");
  struct lt_copy copy = {to, to_device, from, from_device, size};
  LT_TRY(check_copy_end("DstPtr", to, size, &copy.to_device));
  LT_TRY(check_copy_end("SrcPtr", from, size, &copy.from_device));
  struct lt_queue *core = queue ? queue->core : NULL;
  struct lt_span *span = lt_diagnostics_are_on() ? lt_diagnostics->before_copy(core, &copy) : NULL;
  return end_span(span, core ? lt_queue_copy(core, &copy) : lt_copy_now(&copy));
}

static bool can_write(const struct lt_device *device, const struct lt_allocation *memory) {
  if (memory->kind == LT_MEMORY_DEVICE)
    return device == memory->device;
  return lt_device_is_cpu(device) || device->backend == memory->device->backend;
}

static lt_status fill_now(const struct lt_allocation *found, void *to, const void *pattern,
                          size_t width, size_t size) {
  if (!found->device)
    return lt_fail(LT_ERR_INVALID_ARGUMENT,
                   "Ptr is in no allocation or variable, so only a queue can tell its device");
  if (found->kind == LT_MEMORY_PINNED) {
    lt_fill_host(to, pattern, width, size);
    return NULL;
  }
  struct lt_queue *queue;
  LT_TRY(lt_queue_borrow(found->device, &queue));
  return lt_queue_finish(queue, lt_queue_fill(queue, to, pattern, width, size));
}

lt_status lt_ol_fill(struct lt_ol_queue *queue, void *to, size_t width, const void *pattern,
                     size_t size) {
  struct lt_allocation found;
  LT_TRY(locate("Ptr", to, size, &found));
  if (!queue && !size)
    return NULL;
  if (queue && !found.device)
    LT_TRY(check_unlocated("Ptr", to, size, queue->device));
  if (queue && found.device && !can_write(queue->device, &found))
    return wrong_device("Ptr", &found, queue->device);
  struct lt_queue *core = queue ? queue->core : NULL;
  struct lt_span *span =
      lt_diagnostics_are_on()
          ? lt_diagnostics->before_fill(core, queue ? queue->device : found.device, size)
          : NULL;
  return end_span(span, core ? lt_queue_fill(core, to, pattern, width, size)
                             : fill_now(&found, to, pattern, width, size));
}

lt_status lt_ol_register(struct lt_device *device, void *address, size_t size,
                         ol_memory_register_flags_t flags, void **out) {
  if (flags)
    return lt_fail(LT_ERR_INVALID_ENUMERATION, "Flags is %#x, but no flag is defined", flags);
  struct lt_allocation found;
  LT_TRY(locate("Ptr", address, size, &found));
  if (found.device && found.kind == LT_MEMORY_DEVICE)
    return wrong_device("Ptr", &found, NULL);
  LT_TRY(lt_memory_pin(device, address, size, lt_ol_owner(lt_ol_session())));
  *out = lt_pinned_alias(device, address);
  return NULL;
}

lt_status lt_ol_unregister(struct lt_device *device, void *address) {
  return lt_memory_unpin(device, address, lt_ol_owner(lt_ol_session()));
}
