#include "core/queue/recent_launches.h"

#include "core/queue/internal.h"

enum { MOST_NAMED = 4 };

static struct {
  struct lt_fork_lock lock;
  struct lt_list queues;
} watched = {.queues = LT_LIST_INIT(watched.queues)};

static bool needs_watching(const struct lt_device *device) {
  return device->backend->streams && device->backend->streams->hides_faulting_kernel;
}

static struct lt_queue *queue_at(struct lt_list *link) {
  return LT_CONTAINER(link, struct lt_queue, recent_launches.link);
}

void lt_recent_launches_track(struct lt_queue *queue) {
  if (!needs_watching(queue->device))
    return;
  lt_fork_lock_acquire(&watched.lock);
  lt_list_append(&watched.queues, &queue->recent_launches.link);
  lt_fork_lock_release(&watched.lock);
}

void lt_recent_launches_untrack(struct lt_queue *queue) {
  if (!needs_watching(queue->device))
    return;
  lt_fork_lock_acquire(&watched.lock);
  lt_list_remove(&queue->recent_launches.link);
  lt_fork_lock_release(&watched.lock);
}

void lt_recent_launches_forget(const struct lt_program *program) {
  lt_fork_lock_acquire(&watched.lock);
  LT_LIST_EACH (link, &watched.queues)
    for (size_t i = 0; i < LT_RECENT_LAUNCHES; i++) {
      struct lt_recent_launch *suspect = &queue_at(link)->recent_launches.latest[i];
      const struct lt_symbol *kernel = suspect->kernel;
      if (kernel && kernel->program == program)
        atomic_compare_exchange_strong(&suspect->kernel, &kernel, NULL);
    }
  lt_fork_lock_release(&watched.lock);
}

struct lineup {
  const struct lt_symbol *kernels[MOST_NAMED];
  size_t count;
  bool has_others;
};

static void line_up(struct lineup *lineup, const struct lt_symbol *kernel) {
  for (size_t i = 0; i < lineup->count; i++)
    if (lineup->kernels[i] == kernel)
      return;
  if (kernel && lineup->count < MOST_NAMED)
    lineup->kernels[lineup->count++] = kernel;
  else
    lineup->has_others = true;
}

/* Oldest first. */
static void line_up_unfinished(struct lineup *lineup, struct lt_queue *queue) {
  uint64_t finished = queue->finished, issued = queue->issued;
  lineup->has_others |= issued - finished > LT_RECENT_LAUNCHES;
  for (size_t i = 1; i <= LT_RECENT_LAUNCHES; i++) {
    struct lt_recent_launch *suspect =
        &queue->recent_launches.latest[(issued + i) % LT_RECENT_LAUNCHES];
    if (suspect->sequence > finished)
      line_up(lineup, suspect->kernel);
  }
}

lt_status lt_recent_launches_annotate(const struct lt_device *device, lt_status error) {
  if (error->code != LT_ERR_BACKEND_FAILURE || !needs_watching(device))
    return error;
  struct lineup lineup = {0};
  lt_fork_lock_acquire(&watched.lock);
  LT_LIST_EACH (link, &watched.queues)
    if (queue_at(link)->device == device)
      line_up_unfinished(&lineup, queue_at(link));
  struct lt_text names = {0};
  for (size_t i = 0; i < lineup.count; i++)
    lt_text_add(&names, "%s\"%s\"", i ? " or " : "", lineup.kernels[i]->name);
  lt_fork_lock_release(&watched.lock);
  if (lineup.count)
    error = lt_fail(error->code, "%s, perhaps in the kernel %s%s", error->text, lt_text_get(&names),
                    lineup.has_others ? " or another" : "");
  lt_text_free(&names);
  return error;
}
