/* Runs the packets of the SDMA copy engines. A ring runs strictly in order. */
#include "queue.h"

#include <inttypes.h>
#include <stdlib.h>

enum { NOP, COPY, FENCE = 5, TRAP, POLL = 8, ATOMIC = 10, FILL, TIMESTAMP = 13, CACHE = 17 };
enum { LONGEST_PACKET = 7, POLL_FOR_EQUAL = 3, ATOMIC_ADD_64 = 47 };

struct transfer {
  struct job job;
  uint64_t to, from, size;
  bool is_fill;
  uint32_t pattern;
};

static uint64_t wide(const uint32_t *words) { return words[0] | (uint64_t)words[1] << 32; }

/* Returns the host address for `address`, or null after a fault. Shortens `size` to the bytes that
 * are contiguous there. */
static unsigned char *piece(struct gpu *gpu, uint64_t address, enum gfx_access access,
                            uint64_t *size) {
  struct gfx_span span;
  if (!memory_translate(gpu, address, access, &span)) {
    memory_fault(gpu, address, access);
    return NULL;
  }
  if (*size > span.base + span.size - address)
    *size = span.base + span.size - address;
  return span.bytes + (address - span.base);
}

static void run_transfer(struct job *job) {
  const struct transfer *it = (struct transfer *)job;
  struct gpu *gpu = job->queue->gpu;
  add_to_counter(KFD_DOUBLE_COPIES, gpu, 1);
  add_to_counter(KFD_DOUBLE_COPIED_BYTES, gpu, (int64_t)it->size);
  note("%s device=%d bytes=%" PRIu64, it->is_fill ? "fill" : "copy", gpu->index, it->size);
  for (uint64_t done = 0, size; done < it->size; done += size) {
    size = it->size - done;
    const unsigned char *from = it->is_fill ? NULL : piece(gpu, it->from + done, GFX_READ, &size);
    unsigned char *to = piece(gpu, it->to + done, GFX_WRITE, &size);
    if (!to || gpu->faulted)
      return;
    if (from && from != to && from < to + size && to < from + size)
      stop("a copy of %" PRIu64 " bytes overlaps its own source", it->size);
    pthread_mutex_unlock(&driver_lock);
    if (from)
      memmove(to, from, size);
    else
      for (uint64_t i = 0; i < size; i += sizeof it->pattern)
        memcpy(to + i, &it->pattern, sizeof it->pattern);
    pthread_mutex_lock(&driver_lock);
  }
}

static void add_transfer(struct queue *queue, struct transfer transfer) {
  bool is_download = memory_is_vram(transfer.from) && !memory_is_vram(transfer.to);
  transfer.job.kind = is_download ? JOB_DOWNLOAD : JOB_OTHER_COPY;
  transfer.job.run = run_transfer;
  struct transfer *kept = checked(malloc(sizeof *kept));
  *kept = transfer;
  queue_add_job(queue, &kept->job);
}

static _Noreturn void refuse(uint32_t header) {
  stop("the SDMA packet with header 0x%08x is not modelled", header);
}

/* Returns the packet's length in words, or 0 if it has to wait or has faulted. */
static unsigned perform(struct queue *queue, const uint32_t *words) {
  struct gpu *gpu = queue->gpu;
  uint32_t header = words[0], variant = header >> 8 & 0xFF;
  uint64_t address = wide(words + 1);
  _Atomic uint32_t *word;
  _Atomic uint64_t *pair;
  switch (header & 0xFF) {
  case NOP:
    return 1 + (header >> 16 & 0x3FFF);
  case COPY:
    if (variant != 0)
      refuse(header);
    add_transfer(queue, (struct transfer){.size = (words[1] & 0x3FFFFFFF) + 1,
                                          .from = wide(words + 3),
                                          .to = wide(words + 5)});
    return 7;
  case FILL:
    if (header >> 30 != 2 || address % 4)
      refuse(header);
    add_transfer(queue, (struct transfer){.size = (words[4] & 0x3FFFFFFC) + 4,
                                          .to = address,
                                          .is_fill = true,
                                          .pattern = words[3]});
    return 5;
  case FENCE:
    word = memory_reach(gpu, address, sizeof *word, GFX_WRITE);
    if (word)
      *word = words[3];
    return word ? 4 : 0;
  case TRAP:
    event_interrupt();
    return 2;
  case POLL:
    if (!(header >> 31)) /* A poll of a register, which flushes the host's data path. */
      return 6;
    if ((header >> 28 & 7) != POLL_FOR_EQUAL)
      refuse(header);
    word = memory_reach(gpu, address, sizeof *word, GFX_READ);
    return word && (*word & words[4]) == words[3] ? 6 : 0;
  case ATOMIC:
    if (header >> 25 != ATOMIC_ADD_64)
      refuse(header);
    pair = memory_reach(gpu, address, sizeof *pair, GFX_WRITE);
    if (pair)
      *pair += wide(words + 3);
    return pair ? 8 : 0;
  case TIMESTAMP:
    pair = memory_reach(gpu, address, sizeof *pair, GFX_WRITE);
    if (pair)
      *pair = gpu_clock();
    return pair ? 3 : 0;
  case CACHE:
    return 5;
  default:
    refuse(header);
  }
}

bool sdma_step(struct queue *queue) {
  if (queue->jobs)
    return false;
  const uint32_t *ring = memory_reach(queue->gpu, queue->ring, queue->ring_size, GFX_READ);
  _Atomic uint64_t *read = memory_reach(queue->gpu, queue->read_pointer, sizeof *read, GFX_WRITE);
  if (!ring || !read)
    return false;
  uint32_t words[LONGEST_PACKET] = {0};
  for (uint64_t i = 0; i < LONGEST_PACKET && queue->read + 4 * i < queue->limit; i++)
    words[i] = ring[(queue->read + 4 * i) % queue->ring_size / 4];
  unsigned length = perform(queue, words);
  queue->read += 4 * length;
  *read = queue->read;
  return length != 0;
}
