/* Keeps a list of the queues whose launches are tracked, and searches their rings for unfinished
 * kernels when a fault is reported. */
#include "core/queue/recent_launches.h"

#include "core/queue/internal.h"

enum { MAX_NAMED = 4 };

static struct {
  struct lt_fork_lock lock;
  struct lt_list queues;
} tracked = {.queues = LT_LIST_INIT(tracked.queues)};

static bool needs_tracking(const struct lt_device *device) {
  return device->backend->streams && device->backend->streams->hides_faulting_kernel;
}

static struct lt_queue *queue_at(struct lt_list *link) {
  return LT_CONTAINER(link, struct lt_queue, recent_launches.link);
}

void lt_recent_launches_track(struct lt_queue *queue) {
  if (!needs_tracking(queue->device))
    return;
  lt_fork_lock_acquire(&tracked.lock);
  lt_list_append(&tracked.queues, &queue->recent_launches.link);
  lt_fork_lock_release(&tracked.lock);
}

void lt_recent_launches_untrack(struct lt_queue *queue) {
  if (!needs_tracking(queue->device))
    return;
  lt_fork_lock_acquire(&tracked.lock);
  lt_list_remove(&queue->recent_launches.link);
  lt_fork_lock_release(&tracked.lock);
}

void lt_recent_launches_forget(const struct lt_program *program) {
  lt_fork_lock_acquire(&tracked.lock);
  LT_LIST_EACH (link, &tracked.queues)
    for (size_t i = 0; i < LT_RECENT_LAUNCHES; i++) {
      struct lt_recent_launch *launch = &queue_at(link)->recent_launches.latest[i];
      const struct lt_symbol *kernel = launch->kernel;
      if (kernel && kernel->program == program)
        atomic_compare_exchange_strong(&launch->kernel, &kernel, NULL);
    }
  lt_fork_lock_release(&tracked.lock);
}

/* The distinct kernels that may have faulted. */
struct candidates {
  const struct lt_symbol *kernels[MAX_NAMED];
  size_t count;
  bool has_others;
};

static void add_candidate(struct candidates *candidates, const struct lt_symbol *kernel) {
  for (size_t i = 0; i < candidates->count; i++)
    if (candidates->kernels[i] == kernel)
      return;
  if (kernel && candidates->count < MAX_NAMED)
    candidates->kernels[candidates->count++] = kernel;
  else
    candidates->has_others = true;
}

/* Adds the queue's unfinished launches, oldest first. */
static void add_unfinished(struct candidates *candidates, struct lt_queue *queue) {
  uint64_t finished = queue->finished, issued = queue->issued;
  candidates->has_others |= issued - finished > LT_RECENT_LAUNCHES;
  for (size_t i = 1; i <= LT_RECENT_LAUNCHES; i++) {
    struct lt_recent_launch *launch =
        &queue->recent_launches.latest[(issued + i) % LT_RECENT_LAUNCHES];
    if (launch->sequence > finished)
      add_candidate(candidates, launch->kernel);
  }
}

lt_status lt_recent_launches_annotate(const struct lt_device *device, lt_status error) {
  if (error->code != LT_ERR_BACKEND_FAILURE || !needs_tracking(device))
    return error;
  struct candidates candidates = {0};
  lt_fork_lock_acquire(&tracked.lock);
  LT_LIST_EACH (link, &tracked.queues)
    if (queue_at(link)->device == device)
      add_unfinished(&candidates, queue_at(link));
  struct lt_text names = {0};
  for (size_t i = 0; i < candidates.count; i++)
    lt_text_add(&names, "%s\"%s\"", i ? " or " : "", candidates.kernels[i]->name);
  lt_fork_lock_release(&tracked.lock);
  if (candidates.count)
    error = lt_error_reword(error, "%s, perhaps in the kernel %s%s", error->text,
                            lt_text_get(&names), candidates.has_others ? " or another" : "");
  lt_text_free(&names);
  return error;
}
