/* omp_target_memcpy, omp_target_memset and their _rect and _async forms. Each routine describes its
 * work as a job, checks it, and then performs it at once or in a task. */
#include <string.h>

#include "core/memory/memory.h"
#include "core/queue/queue.h"
#include "mapping/bounds.h"
#include "mapping/events.h"
#include "omp/common/exports.h"
#include "omp/common/report.h"
#include "omp/devices/select.h"
#include "omp/libomp/exit.h"
#include "omp/libomp/libomp.h"

enum { MOST_DIMENSIONS = 15 }; /* as many as a Fortran array can have */

struct side {
  char *first;
  struct omp_device *device; /* null for the host */
  size_t strides[MOST_DIMENSIONS];
};

/* `run` adjacent bytes at each point of a grid. A plain copy has rank 0, and a set has
 * no source. */
struct job {
  const char *routine;
  const void *caller;
  struct side to, from;
  size_t run, rank, counts[MOST_DIMENSIONS];
  unsigned char value;
};

static struct lt_device *core_of(const struct side *side) {
  return side->device ? side->device->core : NULL;
}

static lt_status check_bounds(const struct job *job, const struct side *side, const void *base,
                              const char *role) {
  size_t span = job->run;
  for (size_t i = 0; i < job->rank; i++)
    span += (job->counts[i] - 1) * side->strides[i];
  return lt_map_check_bounds(lt_omp_map_device(side->device), base, side->first, span, role);
}

/* An OMPT tool sees the setting of memory as a transfer with no source. */
static lt_status move_run(const struct job *job, struct lt_queue *queue, char *to,
                          const char *from) {
  struct lt_data_event event = {.kind = job->from.device ? LT_DATA_FROM_DEVICE : LT_DATA_TO_DEVICE,
                                .from = from,
                                .from_device = lt_omp_map_device(job->from.device),
                                .to = to,
                                .to_device = lt_omp_map_device(job->to.device),
                                .size = job->run,
                                .routine = job->routine,
                                .queue = queue};
  struct lt_copy copy = {to, core_of(&job->to), from, core_of(&job->from), job->run};
  lt_data_event_begin(&event);
  lt_status error =
      from ? lt_queue_copy(queue, &copy) : lt_queue_fill(queue, to, &job->value, 1, job->run);
  event.failure = error;
  lt_data_event_end(&event);
  return error;
}

static lt_status copy_runs(const struct job *job, struct lt_queue *queue, size_t depth, char *to,
                           const char *from) {
  if (depth < job->rank) {
    for (size_t i = 0; i < job->counts[depth]; i++)
      LT_TRY(copy_runs(job, queue, depth + 1, to + i * job->to.strides[depth],
                       from + i * job->from.strides[depth]));
    return NULL;
  }
  return queue ? move_run(job, queue, to, from)
               : lt_copy_now(&(struct lt_copy){to, NULL, from, NULL, job->run});
}

static lt_status perform(const struct job *job) {
  struct lt_device *to = core_of(&job->to), *from = core_of(&job->from);
  struct lt_device *worker = to && !(from && lt_device_is_cpu(to)) ? to : from;
  struct lt_queue *queue = NULL;
  if (worker)
    LT_TRY(lt_queue_borrow(worker, &queue));
  lt_status error = NULL;
  if (job->from.first || queue)
    error = copy_runs(job, queue, 0, job->to.first, job->from.first);
  else
    memset(job->to.first, job->value, job->run);
  return queue ? lt_queue_finish(queue, error) : error;
}

static void perform_later(void *data) {
  const struct job *job = data;
  const void *outer_caller = lt_omp_caller; /* the thread may be waiting in another call */
  lt_omp_caller = job->caller;
  lt_omp_exit_count_deferred(1);
  if (job->run)
    lt_omp_routine_result(job->routine, perform(job));
  lt_omp_exit_count_deferred(-1);
  lt_omp_caller = outer_caller;
}

/* Performs the job, unless `planned` is an error from describing it. Even an empty job gets its
 * task, since that orders the tasks around it. */
static int finish(struct job *job, lt_status planned, bool as_task, OMP_DEPENDS) {
  if (planned || !as_task)
    return lt_omp_routine_result(job->routine, planned || !job->run ? planned : perform(job));
  job->caller = lt_omp_caller;
  if (depends > 0 && !depend_objects)
    return lt_omp_routine_result(
        job->routine, lt_fail(LT_ERR_INVALID_NULL_POINTER, "the list of depend objects is null"));
  lt_omp_exit_note_thread();
  if (!lt_libomp_spawn(perform_later, job, sizeof *job, depends, depend_objects))
    return lt_omp_routine_result(job->routine,
                                 lt_fail(LT_ERR_OUT_OF_RESOURCES, "libomp cannot create a task"));
  return 0;
}

static lt_status plan_ends(struct job *job, void *to, int to_device, const void *from,
                           int from_device) {
  if (!job->run)
    return NULL;
  job->to.device = lt_omp_device_use(NULL, to_device);
  job->from.device = lt_omp_device_use(NULL, from_device);
  LT_TRY(check_bounds(job, &job->to, to, "destination"));
  return check_bounds(job, &job->from, from, "source");
}

static int copy(const char *routine, OMP_COPY, bool as_task, OMP_DEPENDS) {
  lt_omp_device_check(NULL, to_device);
  lt_omp_device_check(NULL, from_device);
  struct job job = {.routine = routine,
                    .to.first = (char *)((uintptr_t)to + to_offset),
                    .from.first = (char *)((uintptr_t)from + from_offset),
                    .run = size};
  return finish(&job, plan_ends(&job, to, to_device, from, from_device), as_task, OMP_DEPENDS_);
}

int lt_omp_target_memcpy(OMP_COPY) { return copy("omp_target_memcpy", OMP_COPY_, false, 0, NULL); }

int lt_omp_target_memcpy_async(OMP_COPY, OMP_DEPENDS) {
  return copy("omp_target_memcpy_async", OMP_COPY_, true, OMP_DEPENDS_);
}

static lt_status plan_side(const struct job *job, struct side *side, const void *base,
                           const size_t *offsets, const size_t *extents) {
  uintptr_t first = (uintptr_t)base;
  for (size_t i = job->rank, stride = job->run; i-- > 0;) {
    if (offsets[i] > extents[i] || job->counts[i] > extents[i] - offsets[i])
      return lt_fail(LT_ERR_INVALID_SIZE,
                     "in dimension %zu, %zu elements from %zu exceed the extent of %zu", i,
                     job->counts[i], offsets[i], extents[i]);
    side->strides[i] = stride;
    first += offsets[i] * stride;
    if (__builtin_mul_overflow(stride, extents[i], &stride))
      return lt_fail(LT_ERR_INVALID_SIZE, "the array is larger than the address space");
  }
  side->first = (char *)first;
  return NULL;
}

static lt_status plan_rect(struct job *job, OMP_RECT) {
  if (rank < 1 || rank > MOST_DIMENSIONS)
    return lt_fail(LT_ERR_INVALID_SIZE, "%d dimensions are not within 1 to %d", rank,
                   MOST_DIMENSIONS);
  if (!volume || !to_offsets || !from_offsets || !to_extents || !from_extents)
    return lt_fail(LT_ERR_INVALID_NULL_POINTER,
                   "the volume, the offsets or the dimensions are null");
  job->run = element;
  job->rank = (size_t)rank;
  memcpy(job->counts, volume, job->rank * sizeof *volume);
  LT_TRY(plan_side(job, &job->to, to, to_offsets, to_extents));
  LT_TRY(plan_side(job, &job->from, from, from_offsets, from_extents));
  while (job->rank && job->to.strides[job->rank - 1] == job->run &&
         job->from.strides[job->rank - 1] == job->run)
    job->run *= job->counts[--job->rank];
  for (size_t i = 0; i < job->rank; i++)
    job->run *= job->counts[i] != 0;
  return plan_ends(job, to, to_device, from, from_device);
}

static int copy_rect(const char *routine, OMP_RECT, bool as_task, OMP_DEPENDS) {
  lt_omp_device_check(NULL, to_device);
  lt_omp_device_check(NULL, from_device);
  if (!to && !from) /* the way to ask for the limit */
    return MOST_DIMENSIONS;
  struct job job = {.routine = routine};
  return finish(&job, plan_rect(&job, OMP_RECT_), as_task, OMP_DEPENDS_);
}

int lt_omp_target_memcpy_rect(OMP_RECT) {
  return copy_rect("omp_target_memcpy_rect", OMP_RECT_, false, 0, NULL);
}

int lt_omp_target_memcpy_rect_async(OMP_RECT, OMP_DEPENDS) {
  return copy_rect("omp_target_memcpy_rect_async", OMP_RECT_, true, OMP_DEPENDS_);
}

static void *set(const char *routine, void *to, int value, size_t size, int device, bool as_task,
                 OMP_DEPENDS) {
  lt_omp_device_check(NULL, device);
  struct job job = {.routine = routine, .to.first = to, .run = size, .value = (unsigned char)value};
  job.to.device = size ? lt_omp_device_use(NULL, device) : NULL;
  lt_status planned = size ? check_bounds(&job, &job.to, to, "destination") : NULL;
  return finish(&job, planned, as_task, OMP_DEPENDS_) ? NULL : to;
}

void *lt_omp_target_memset(void *to, int value, size_t size, int device) {
  return set("omp_target_memset", to, value, size, device, false, 0, NULL);
}

void *lt_omp_target_memset_async(void *to, int value, size_t size, int device, OMP_DEPENDS) {
  return set("omp_target_memset_async", to, value, size, device, true, OMP_DEPENDS_);
}
