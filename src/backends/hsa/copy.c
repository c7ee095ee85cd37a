/* Puts copies on a stream. They run on the GPU's copy engines, not on a hardware queue, so each one
 * waits for the signal of the stream's previous step. */
#include "backends/hsa/stream.h"

#include <string.h>

_Static_assert(LT_HSA_MAX_RESERVATION >= LT_SHORT_UPLOAD, "an idle stream takes a short upload");

struct transfer {
  void *to;
  const void *from;
  hsa_agent to_agent, from_agent;
  size_t size;
};

static lt_status issue_copy(struct lt_hsa_stream *stream, const struct transfer *transfer) {
  struct lt_hsa_marker *marker;
  LT_TRY(lt_hsa_marker_take(stream->gpu, &marker));
  hsa_signal earlier = {stream->last_signal};
  lt_status error = LT_HSA(amd_memory_async_copy, transfer->to, transfer->to_agent, transfer->from,
                           transfer->from_agent, transfer->size, earlier.handle != 0,
                           earlier.handle ? &earlier : NULL, marker->signal);
  if (error) {
    lt_hsa_marker_release(marker);
    return error;
  }
  lt_hsa_step_end(stream, marker->signal, marker);
  stream->last_was_copy = true;
  /* Packets that the application adds to an exported queue must also wait for the copy. */
  return stream->is_exported ? lt_hsa_barrier(stream, NULL, false) : NULL;
}

/* If `taken` is given, the source is pageable, and is copied into the ring buffer if that
 * has room. */
static lt_status copy_locked(struct lt_hsa_stream *stream, struct transfer *transfer, bool *taken) {
  LT_TRY(lt_hsa_stream_cover_external_work(stream));
  LT_TRY(lt_hsa_step_begin(stream));
  if (taken) {
    char *room;
    LT_TRY(lt_hsa_step_reserve(stream, transfer->size, 64, false, &room));
    *taken = room != NULL;
    if (!room)
      return NULL;
    transfer->from = memcpy(room, transfer->from, transfer->size);
  }
  return issue_copy(stream, transfer);
}

static lt_status submit_copy(struct lt_hsa_stream *stream, struct transfer transfer, bool *taken) {
  lt_lock_acquire(&stream->lock);
  lt_status error = copy_locked(stream, &transfer, taken);
  lt_lock_release(&stream->lock);
  return error;
}

/* The two agents only choose the copy engine, which is the source's if that is a GPU. The stream's
 * own GPU is always named as the source of a copy between GPUs, so that a peer's fault cannot leave
 * the stream waiting. The runtime may still use either engine, so both GPUs need access to both
 * ends. */
lt_status lt_hsa_copy(void *context, void *stream, void *to, void *to_context, const void *from,
                      void *from_context, size_t size) {
  struct lt_hsa_gpu *gpu = context, *other = to_context == gpu ? from_context : to_context;
  if (other && other != gpu) {
    LT_TRY(lt_hsa_failure(gpu));
    LT_TRY(lt_hsa_allow_access(to_context, from));
    LT_TRY(lt_hsa_allow_access(from_context, to));
  }
  hsa_agent far = other ? other->agent : gpu->host;
  return submit_copy(stream,
                     from_context ? (struct transfer){to, from, far, gpu->agent, size}
                                  : (struct transfer){to, from, gpu->agent, far, size},
                     NULL);
}

lt_status lt_hsa_upload(void *context, void *stream, void *to, const void *bytes, size_t size,
                        bool *taken) {
  struct lt_hsa_gpu *gpu = context;
  *taken = false;
  if (size > LT_HSA_MAX_RESERVATION)
    return NULL;
  return submit_copy(stream, (struct transfer){to, bytes, gpu->agent, gpu->host, size}, taken);
}
