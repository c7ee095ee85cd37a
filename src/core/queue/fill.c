/* Fills with a pattern of any length. Drivers know at most aligned patterns of 1, 2 or 4 bytes. */
#include "core/queue/copy.h"

#include <string.h>

#include "core/memory/pinned_pages.h"

/* Repeating no more than this keeps the source of a fill on the host in the cache. */
#define HOST_BLOCK (32 * LT_KIB)
#define SHORT_FILL (256 * LT_KIB) /* not worth waking the queue's thread for */

struct fill {
  char *to;
  const void *pattern;
  size_t width, size;
};

/* The shortest of 1, 2 and 4 bytes that repeats to give the pattern, or else its whole width. */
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

/* Sends the start, and gives its length. */
static lt_status sow(struct lt_queue *queue, const struct fill *fill, bool may_block,
                     size_t *size) {
  if (queue->ops->upload && fill->width <= LT_SHORT_UPLOAD) {
    char seed[LT_SHORT_UPLOAD];
    /* Copies are fastest between places that are equally aligned. */
    size_t unit = fill->width * 16 <= sizeof seed ? fill->width * 16 : fill->width;
    *size = lt_min(fill->size, sizeof seed / unit * unit);
    lt_fill_host(seed, fill->pattern, fill->width, *size);
    lt_status outcome = lt_queue_upload_async(queue, fill->to, seed, *size);
    if (outcome != &lt_would_block)
      return outcome;
  }
  if (!may_block)
    return &lt_would_block;
  *size = fill->width;
  LT_TRY(lt_queue_sync_stream(queue));
  return lt_copy_now(&(struct lt_copy){fill->to, queue->device, fill->pattern, NULL, fill->width});
}

/* Doubles what is there until it is enough. */
static lt_status fill_by_copying(struct lt_queue *queue, const struct fill *fill, bool may_block) {
  struct lt_device *device = queue->device;
  size_t done;
  LT_TRY(sow(queue, fill, may_block, &done));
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
  return fill_by_copying(queue, fill, may_block);
}

lt_status lt_queue_fill(struct lt_queue *queue, void *to, const void *pattern, size_t width,
                        size_t size) {
  if (!size)
    return NULL;
  struct fill fill = {to, pattern, period_of(pattern, width), size};
  return lt_queue_submit(queue, fill_operation, &fill, sizeof fill,
                         (struct lt_task_payload){offsetof(struct fill, pattern), fill.width});
}
