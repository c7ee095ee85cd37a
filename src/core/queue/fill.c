/* Fills memory with a pattern of any length. Drivers support at most aligned patterns of 1, 2 or 4
 * bytes, so any other fill uploads its start and doubles that with copies on the device. */
#include "core/queue/copy.h"

#include <string.h>

#include "core/memory/pinned_pages.h"

/* A fill on the host repeats a block of about this size, so that its source stays in the cache. */
#define HOST_BLOCK (32 * LT_KIB)
#define SHORT_FILL (256 * LT_KIB) /* not worth waking the queue's thread for */

struct fill {
  char *to;
  const void *pattern;
  size_t width, size;
};

/* Returns the shortest of 1, 2 and 4 bytes that repeats to form the pattern, or else its width. */
static size_t period_of(const char *pattern, size_t width) {
  for (size_t period = 1; period <= 4 && period < width; period *= 2)
    if (width % period == 0 && !memcmp(pattern, pattern + period, width - period))
      return period;
  return width;
}

void lt_fill_host(void *to, const void *pattern, size_t width, size_t size) {
  if (!size)
    return;
  if (period_of(pattern, width) == 1) {
    memset(to, *(const unsigned char *)pattern, size);
    return;
  }
  memmove(to, pattern, width);
  for (size_t done = width, block = width; done < size; done += block) {
    if (done <= HOST_BLOCK)
      block = done;
    memcpy((char *)to + done, to, lt_min(block, size - done));
  }
}

/* Uploads one or more repeats of the pattern to the start of the fill, and sets *size to their
 * length. */
static lt_status upload_start(struct lt_queue *queue, const struct fill *fill, bool may_block,
                              size_t *size) {
  if (queue->ops->upload && fill->width <= LT_SHORT_UPLOAD) {
    char start[LT_SHORT_UPLOAD];
    /* Copies are fastest between equally aligned addresses, so prefer a multiple of 16 bytes. */
    size_t unit = fill->width * 16 <= sizeof start ? fill->width * 16 : fill->width;
    *size = lt_min(fill->size, sizeof start / unit * unit);
    lt_fill_host(start, fill->pattern, fill->width, *size);
    lt_status outcome = lt_queue_upload_async(queue, fill->to, start, *size);
    if (outcome != &lt_would_block)
      return outcome;
  }
  if (!may_block)
    return &lt_would_block;
  *size = fill->width;
  LT_TRY(lt_queue_sync_stream(queue));
  return lt_copy_now(&(struct lt_copy){fill->to, queue->device, fill->pattern, NULL, fill->width});
}

static lt_status fill_by_doubling(struct lt_queue *queue, const struct fill *fill, bool may_block) {
  struct lt_device *device = queue->device;
  size_t done;
  LT_TRY(upload_start(queue, fill, may_block, &done));
  for (; done < fill->size; done *= 2)
    LT_TRY(lt_queue_issue(queue, queue->ops->copy(device->context, queue->stream, fill->to + done,
                                                  device->context, fill->to, device->context,
                                                  lt_min(done, fill->size - done))));
  return NULL;
}

static lt_status fill_operation(struct lt_queue *queue, void *parameters, bool may_block) {
  const struct fill *fill = parameters;
  if (lt_device_is_cpu(queue->device) || lt_is_pinned(queue->device, fill->to)) {
    if (!may_block && (fill->size > SHORT_FILL || !lt_queue_stream_is_idle(queue)))
      return &lt_would_block;
    LT_TRY(lt_queue_sync_stream(queue));
    lt_fill_host(fill->to, fill->pattern, fill->width, fill->size);
    return NULL;
  }
  if (queue->ops->fill && fill->width <= 4 && fill->width != 3 &&
      (uintptr_t)fill->to % fill->width == 0)
    return lt_queue_issue(queue, queue->ops->fill(queue->device->context, queue->stream, fill->to,
                                                  fill->pattern, fill->width, fill->size));
  return fill_by_doubling(queue, fill, may_block);
}

lt_status lt_queue_fill(struct lt_queue *queue, void *to, const void *pattern, size_t width,
                        size_t size) {
  if (!size)
    return NULL;
  struct fill fill = {to, pattern, period_of(pattern, width), size};
  return lt_queue_submit(queue, fill_operation, &fill, sizeof fill,
                         (struct lt_task_payload){offsetof(struct fill, pattern), fill.width});
}
