/* Runs groups on one thread, and implements their barrier: the work items that have not ended form
 * a ring of fibres, and each yields to the next. */
#include "backends/cpu/group.h"

#include <stdlib.h>
#include <string.h>

enum { GROUP_MEMORY_ALIGNMENT = 64 };

/* A barrier is one trip round the ring: when an item's turn comes again, every other has either
 * reached the barrier too or left the ring. */
static void yield(struct lt_runner *runner, struct lt_work_item *self) {
  runner->running = self->next;
  if (self->next != self)
    lt_fibre_switch(&self->fibre, &self->next->fibre);
}

/* The body of every fibre in a pool. It runs one work item each time that it is put in a ring. */
static void run_work_items(struct lt_fibre *fibre) {
  struct lt_work_item *self = LT_CONTAINER(fibre, struct lt_work_item, fibre);
  for (;;) {
    struct lt_runner *runner = self->task;
    struct lt_runner_work own = runner->current;
    for (int axis = 0; axis < 2; axis++) {
      own.work.group[axis] = runner->waiting_group[axis];
      own.work.group_count[axis] = 1;
    }
    for (int axis = 0; axis < 3; axis++) {
      own.work.from[axis] = self->id[axis];
      own.work.to[axis] = self->id[axis] + 1;
    }
    runner->entry(&own.work);
    self->previous->next = self->next;
    self->next->previous = self->previous;
    yield(runner, self);
  }
}

/* Makes a ring of the calling item and all later ones. Earlier ones have ended. */
__attribute__((noinline)) static void form_ring(struct lt_runner *runner, uint32_t item) {
  const uint32_t *items = runner->current.work.items;
  uint32_t size = items[0] * items[1] * items[2];
  if (!runner->pool && item + 1 < size) {
    runner->failure = lt_fibre_pool_acquire(size - 1, run_work_items, &runner->pool);
    if (runner->failure) /* the item must not go on without the others */
      _longjmp(runner->escape, 1);
  }
  struct lt_work_item *last = runner->running = &runner->first_item;
  lt_fibre_adopt(&last->fibre);
  uint32_t x = item % items[0], y = item / items[0] % items[1], z = item / items[0] / items[1];
  for (; item + 1 < size; item++) {
    if (++x == items[0]) {
      x = 0;
      y = y + 1 == items[1] ? 0 : y + 1;
      z += y == 0;
    }
    struct lt_work_item *work_item = &runner->pool->items[item];
    work_item->task = runner;
    work_item->id[0] = x;
    work_item->id[1] = y;
    work_item->id[2] = z;
    work_item->previous = last;
    last = last->next = work_item;
  }
  last->next = &runner->first_item;
  runner->first_item.previous = last;
}

static void barrier(const struct lk_cpu_work *work, uint32_t group_x, uint32_t group_y,
                    uint32_t item) {
  struct lt_runner *runner = LT_CONTAINER(work, const struct lt_runner_work, work)->runner;
  if (LT_UNLIKELY(!runner->running)) {
    runner->waiting_group[0] = group_x;
    runner->waiting_group[1] = group_y;
    form_ring(runner, item);
  }
  yield(runner, runner->running);
}

/* Enters the kernel once, for as many of the groups as form a rectangle. Returns how many ran: a
 * barrier ends the kernel's own loop after the group that reached it. */
__attribute__((noinline)) static uint64_t run_rectangle(struct lt_runner *runner, uint64_t first,
                                                        uint64_t count) {
  struct lk_cpu_work *work = &runner->current.work;
  uint64_t width = work->groups[0], height = work->groups[1], row = first / width;
  uint64_t x = first % width, y = row % height;
  uint64_t columns = lt_min(count, width - x);
  uint64_t rows = columns == width ? lt_min(count / width, height - y) : 1;
  work->group[0] = (uint32_t)x;
  work->group[1] = (uint32_t)y;
  work->group[2] = (uint32_t)(row / height);
  work->group_count[0] = (uint32_t)columns;
  work->group_count[1] = (uint32_t)rows;
  runner->entry(work);
  if (!runner->running)
    return columns * rows;

  while (runner->first_item.next != &runner->first_item)
    yield(runner, &runner->first_item);
  runner->running = NULL;
  return (runner->waiting_group[1] - y) * width + (runner->waiting_group[0] - x) + 1;
}

lt_status lt_runner_run(struct lt_runner *runner, uint64_t first, uint64_t count) {
  if (_setjmp(runner->escape))
    return runner->failure;
  for (uint64_t at = first; at < first + count;)
    at += run_rectangle(runner, at, first + count - at);
  return NULL;
}

lt_status lt_runner_start(struct lt_runner *runner, lk_cpu_entry *entry,
                          const struct lt_launch *launch) {
  void *memory = NULL;
  if (launch->group_memory &&
      posix_memalign(&memory, GROUP_MEMORY_ALIGNMENT, launch->group_memory) != 0)
    return &lt_no_host_memory;
  struct lk_cpu_work *work = &runner->current.work;
  *work = (struct lk_cpu_work){
      .arguments = launch->arguments, .group_memory = memory, .barrier = barrier};
  memcpy(work->groups, launch->groups, sizeof work->groups);
  memcpy(work->items, launch->items, sizeof work->items);
  memcpy(work->to, launch->items, sizeof work->to);
  runner->current.runner = runner;
  runner->entry = entry;
  runner->pool = NULL;
  runner->running = NULL;
  return NULL;
}

void lt_runner_stop(struct lt_runner *runner) {
  if (runner->pool)
    lt_fibre_pool_release(runner->pool);
  free(runner->current.work.group_memory);
}
