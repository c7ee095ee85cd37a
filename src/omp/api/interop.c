/* The `interop` construct: a stream of the device's driver, which other libraries can be given.
 *
 * `use` and `destroy` wait for what was put on the stream, even with `nowait`. Tasks that depend on
 * the construct are created after it returns, so they are ordered after that work too. */
#include <stdlib.h>

#include "core/queue/queue.h"
#include "omp/api/interop.h"
#include "omp/common/exports.h"
#include "omp/common/report.h"
#include "omp/devices/select.h"
#include "omp/libomp/libomp.h"

/* The arguments of the entry points that OpenMP 6.0 added. */
struct omp_interop_call {
  uint32_t version, flags;
  int32_t thread;
};
enum { CALL_IS_IMPLICIT = 1 }; /* for `dispatch`: the runtime keeps the object, for that thread */

struct omp_interop_waits {
  int32_t count, more_count;
  void *list, *more_list;
};

struct omp_completion {
  void (*function)(void *);
  void *data;
  struct omp_completion *next;
};

static struct {
  struct lt_fork_lock lock;
  _Atomic(struct omp_interop *) first; /* only grows, at its head */
} implicit;

static void require(const struct tgt_ident *where, lt_status error) {
  if (error && error->code != LT_ERR_UNINITIALIZED)
    lt_omp_stop(where, "interop: %s", error->text);
}

/* Every object gets a stream, because clang passes `init(target, targetsync)` as just `target`. */
static struct omp_interop *create(const struct tgt_ident *where, struct omp_device *device) {
  struct omp_interop *object = calloc(1, sizeof *object);
  if (!object)
    lt_omp_stop(where, "interop: %s", lt_no_host_memory.text);
  uint64_t context = 0;
  lt_status error = lt_device_query(device->core, LT_QUERY_NATIVE_CONTEXT, &context);
  if (!error)
    error = lt_queue_create(device->core, &object->queue);
  if (error) {
    require(where, error);
    free(object);
    return NULL;
  }
  require(where, lt_queue_native(object->queue, &object->stream));
  object->device = device;
  object->context = (void *)context;
  object->last_completion = &object->completions;
  object->implicit_thread = -1;
  return object;
}

static void complete(const struct tgt_ident *where, struct omp_interop *object) {
  require(where, lt_queue_sync(object->queue));
  struct omp_completion *completion = object->completions;
  object->completions = NULL;
  object->last_completion = &object->completions;
  for (struct omp_completion *next; completion; completion = next) {
    next = completion->next;
    completion->function(completion->data);
    free(completion);
  }
}

static struct omp_interop *implicit_for(const struct tgt_ident *where, struct omp_device *device,
                                        int thread) {
  for (struct omp_interop *object = implicit.first; object; object = object->next)
    if (object->device == device && object->implicit_thread == thread)
      return object;
  struct omp_interop *object = create(where, device);
  if (object) {
    object->implicit_thread = thread;
    lt_fork_lock_acquire(&implicit.lock);
    object->next = implicit.first;
    implicit.first = object;
    lt_fork_lock_release(&implicit.lock);
  }
  return object;
}

static void await(const struct tgt_ident *where, const struct omp_interop_waits *waits) {
  if (waits) {
    lt_libomp_await(where, waits->count, waits->list);
    lt_libomp_await(where, waits->more_count, waits->more_list);
  }
}

struct omp_interop *lt_omp_interop_get(const struct tgt_ident *where, int32_t type, int64_t device,
                                       int32_t preferences, const void *preferred,
                                       const struct omp_interop_call *call,
                                       const struct omp_interop_waits *waits) {
  (void)type, (void)preferences, (void)preferred; /* each device has one driver to offer */
  await(where, waits);
  struct omp_device *used = lt_omp_device_for_construct(where, device);
  if (!used)
    return NULL;
  return call && call->flags & CALL_IS_IMPLICIT ? implicit_for(where, used, call->thread)
                                                : create(where, used);
}

int lt_omp_interop_use60(const struct tgt_ident *where, struct omp_interop *object,
                         const struct omp_interop_call *call,
                         const struct omp_interop_waits *waits) {
  (void)call;
  await(where, waits);
  if (object)
    complete(where, object);
  return 0;
}

int lt_omp_interop_release(const struct tgt_ident *where, struct omp_interop *object,
                           const struct omp_interop_call *call,
                           const struct omp_interop_waits *waits) {
  lt_omp_interop_use60(where, object, call, waits);
  if (object && object->implicit_thread < 0) {
    lt_queue_destroy(object->queue);
    free(object);
  }
  return 0;
}

void lt_omp_interop_init(OMP_INTEROP, int32_t type, OMP_CLAUSES) {
  (void)thread, (void)nowait;
  *object = lt_omp_interop_get(where, type, device, 0, NULL, NULL,
                               &(struct omp_interop_waits){.count = waits, .list = wait_list});
}

void lt_omp_interop_use(OMP_INTEROP, OMP_CLAUSES) {
  (void)thread, (void)device, (void)nowait;
  lt_omp_interop_use60(where, *object, NULL,
                       &(struct omp_interop_waits){.count = waits, .list = wait_list});
}

void lt_omp_interop_destroy(OMP_INTEROP, OMP_CLAUSES) {
  (void)thread, (void)device, (void)nowait;
  lt_omp_interop_release(where, *object, NULL,
                         &(struct omp_interop_waits){.count = waits, .list = wait_list});
  *object = NULL;
}

/* libomp calls this at each taskwait and barrier. */
void lt_omp_target_sync(const struct tgt_ident *where, int thread, void *task, void *event) {
  (void)task, (void)event;
  for (struct omp_interop *object = implicit.first; object; object = object->next)
    if (object->implicit_thread == thread)
      complete(where, object);
}

int lt_omp_interop_add_completion_callback(struct omp_interop *object, void (*function)(void *),
                                           void *data) {
  struct omp_completion *completion = object && function ? malloc(sizeof *completion) : NULL;
  if (!completion)
    return object ? OMP_RC_OTHER : OMP_RC_EMPTY;
  *completion = (struct omp_completion){function, data, NULL};
  *object->last_completion = completion;
  object->last_completion = &completion->next;
  return OMP_RC_SUCCESS;
}
