/* Implements olShutDown, which releases what a session leaves behind. Devices stay open, because a
 * context is slow to create and the OpenMP front end or another library may share it. */
#include "ol/implementation.h"

#include "base/log.h"
#include "core/queue/fence.h"
#include "ol/handles.h"
#include "ol/session.h"

/* A new olInit must not return before this has run. Otherwise the new session could pin a range,
 * and have it unpinned here. */
static void finish_work(uint64_t session) {
  lt_queues_drain(NULL);
  lt_memory_unpin_all(lt_ol_owner(session));
}

static void release_event(void *event) { lt_ol_event_destroy(event); }
static void release_queue(void *queue) { lt_ol_queue_destroy(queue); }

static void release_program(void *program) {
  lt_status error = lt_ol_program_destroy(program);
  if (error)
    lt_log(LT_LOG_WARN, "%s", error->text);
}

static void empty_pools(void) {
  struct lt_platform *platform;
  for (size_t i = 0; (platform = lt_platform_at(i)); i++)
    for (unsigned d = 0; lt_once_is_done(&platform->started) && d < platform->device_count; d++)
      lt_memory_reclaim(&platform->devices[d]);
}

lt_status lt_ol_shut_down(void) {
  uint64_t ended;
  LT_TRY(lt_ol_session_release(finish_work, &ended));
  if (!ended)
    return NULL;

  /* The rest runs without keeping a new olInit waiting. Unloading a CPU program needs the dynamic
   * loader's lock, and a thread that holds that lock may be calling olInit. */
  lt_ol_handles_sweep(ended, LT_OL_EVENT, release_event);
  lt_ol_handles_sweep(ended, LT_OL_QUEUE, release_queue);
  lt_ol_handles_sweep(ended, LT_OL_SYMBOL, NULL);
  lt_ol_handles_sweep(ended, LT_OL_PROGRAM, release_program);
  lt_memory_free_all(lt_ol_owner(ended));
  empty_pools();
  return NULL;
}
