/* Calls an OMPT tool. The types and numbers are those of the OpenMP specification's omp-tools.h,
 * where an ompt_data_t and an ompt_id_t are both 64 bits. Callbacks are fetched for each event,
 * since a tool may change them. */
#include "omp/tools/ompt.h"

#include "omp/common/exports.h"
#include "omp/libomp/libomp.h"

enum {
  TARGET = 8,
  DATA_OP = 9,
  SUBMIT = 10,
  DEVICE_INITIALIZE = 12,
  DEVICE_FINALIZE = 13,
  DEVICE_LOAD = 14,
  DEVICE_UNLOAD = 15,
  TARGET_EMI = 33,
  DATA_OP_EMI = 34,
  SUBMIT_EMI = 35,
};
enum { NOWAIT_KINDS = 8 }; /* added to a construct's kind */

typedef void (*any_function)(void);
typedef any_function (*lookup_function)(const char *name);
typedef uint64_t *(*data_getter)(void);

static _Atomic(any_function) get_callback, get_task_data, get_target_task_data;
static _Atomic uint64_t last_id;

static int on_connect(lookup_function lookup, int host, uint64_t *data) {
  (void)host, (void)data;
  get_task_data = lookup("ompt_get_task_data");
  get_target_task_data = lookup("ompt_get_target_task_data");
  get_callback = lookup("ompt_get_callback");
  return 1;
}

static void on_disconnect(uint64_t *data) {
  (void)data;
  get_callback = NULL;
}

bool lt_ompt_connect(void) {
  static struct {
    int (*initialize)(lookup_function, int, uint64_t *);
    void (*finalize)(uint64_t *);
    uint64_t data;
  } request = {on_connect, on_disconnect, 0};
  void (*connect)(void *) = (void (*)(void *))lt_libomp_find("ompt_libomp_connect");
  lt_libomp_await_start(); /* or it would answer that there is no tool */
  if (connect)
    connect(&request);
  return get_callback != NULL;
}

static any_function callback_for(int event) {
  int (*get)(int, any_function *) = (int (*)(int, any_function *))get_callback;
  any_function callback = NULL;
  return get && get(event, &callback) ? callback : NULL;
}

#define CALLBACK(variable, event, ...) \
  void (*(variable))(__VA_ARGS__) = (void (*)(__VA_ARGS__))callback_for(event)

static uint64_t *data_from(any_function getter) { return getter ? ((data_getter)getter)() : NULL; }

static int number_of(const struct omp_device *device) {
  return (int)(device ? device->number : lt_omp_device_count());
}

/* Lighter offers no tracing on devices. */
static any_function no_device_functions(const char *name) {
  (void)name;
  return NULL;
}

/* A tool makes its state for a device or an image when it is told of one, so other threads must
 * wait until that callback has returned. The callback itself may offload, and must not wait for
 * itself: each thread keeps a stack of the announcements that it is inside. */
struct announcement {
  const atomic_bool *is_known;
  const struct announcement *outer;
};
static LT_THREAD_LOCAL const struct announcement *announcing;

/* A lock: 0 if free, and otherwise one more than the holder's fork generation. A forked child does
 * not have that thread, and so finds the lock free. */
static atomic_uint announcement_lock;

static void lock_announcements(void) {
  unsigned taken = lt_fork_generation() + 1;
  while (atomic_exchange(&announcement_lock, taken) == taken)
    lt_futex_wait(&announcement_lock, taken);
}

static void announce(atomic_bool *is_known, void (*callback)(const void *), const void *subject) {
  for (const struct announcement *at = announcing; at; at = at->outer)
    if (at->is_known == is_known)
      return;
  if (*is_known)
    return;
  struct announcement this = {is_known, announcing};
  if (!this.outer)
    lock_announcements();
  announcing = &this;
  if (!*is_known)
    callback(subject);
  *is_known = true;
  announcing = this.outer;
  if (!this.outer) {
    announcement_lock = 0;
    lt_futex_wake_all(&announcement_lock);
  }
}

static void call_device_initialize(const void *subject) {
  const struct omp_device *device = subject;
  CALLBACK(initialize, DEVICE_INITIALIZE, int, const char *, const void *, lookup_function,
           const char *);
  if (initialize)
    initialize(number_of(device), device->type.text, device, no_device_functions, NULL);
}

void lt_ompt_device_initialize(struct omp_device *device) {
  announce(&device->is_reported, call_device_initialize, device);
}

void lt_ompt_device_finalize(const struct omp_device *device) {
  CALLBACK(finalize, DEVICE_FINALIZE, int);
  if (finalize)
    finalize(number_of(device));
}

static void call_device_load(const void *subject) {
  const struct omp_image_report *image = subject;
  CALLBACK(load, DEVICE_LOAD, int, const char *, int64_t, void *, size_t, const void *, void *,
           uint64_t);
  void *unknown = (void *)UINTPTR_MAX; /* ompt_addr_none */
  if (load)
    load(number_of(image->device), NULL, -1, unknown, image->image->size, image->image->bytes,
         unknown, image->id);
}

void lt_ompt_device_load(struct omp_image_report *image) {
  announce(&image->is_reported, call_device_load, image);
}

void lt_ompt_device_unload(const struct omp_image_report *image) {
  CALLBACK(unload, DEVICE_UNLOAD, int, uint64_t);
  if (unload)
    unload(number_of(image->device), image->id);
}

void lt_ompt_target(struct omp_construct *construct, enum omp_endpoint endpoint) {
  CALLBACK(emi, TARGET_EMI, int, int, int, uint64_t *, uint64_t *, uint64_t *, const void *);
  CALLBACK(plain, TARGET, int, int, int, uint64_t *, uint64_t, const void *);
  if (endpoint == OMP_BEGIN)
    construct->ompt_id = ++last_id;
  int kind = (int)construct->map.kind + (construct->map.is_deferred ? NOWAIT_KINDS : 0);
  int device = number_of(construct->device);
  if (emi)
    emi(kind, endpoint, device, data_from(get_task_data), data_from(get_target_task_data),
        &construct->ompt_data, construct->caller);
  else if (plain)
    plain(kind, endpoint, device, data_from(get_task_data), construct->ompt_id, construct->caller);
}

void lt_ompt_data_op(struct lt_data_event *event, enum omp_endpoint endpoint) {
  CALLBACK(emi, DATA_OP_EMI, int, uint64_t *, uint64_t *, uint64_t *, int, const void *, int,
           void *, int, size_t, const void *);
  CALLBACK(plain, DATA_OP, uint64_t, uint64_t, int, const void *, int, void *, int, size_t,
           const void *);
  static LT_THREAD_LOCAL uint64_t no_region; /* tools expect to be able to read it */
  struct omp_construct *construct = lt_omp_construct_of(event->construct);
  const void *caller = construct ? construct->caller : lt_omp_caller;
  int from = number_of(lt_omp_device_of(event->from_device)),
      to = event->kind == LT_DATA_DELETE ? -1 : number_of(lt_omp_device_of(event->to_device));
  bool is_instant = event->kind == LT_DATA_ASSOCIATE || event->kind == LT_DATA_DISASSOCIATE;
  if (is_instant && endpoint == OMP_END)
    return;
  if (emi)
    emi(is_instant ? OMP_BEGIN_AND_END : endpoint, data_from(get_target_task_data),
        construct ? &construct->ompt_data : &no_region, &event->operation_id, event->kind,
        event->from, from, event->to, to, event->size, caller);
  else if (plain && endpoint == (event->kind == LT_DATA_ALLOC ? OMP_END : OMP_BEGIN))
    plain(construct ? construct->ompt_id : 0, ++last_id, event->kind, event->from, from, event->to,
          to, event->size, caller);
}

void lt_ompt_submit(struct omp_construct *construct, unsigned teams, uint64_t *operation,
                    enum omp_endpoint endpoint) {
  CALLBACK(emi, SUBMIT_EMI, int, uint64_t *, uint64_t *, unsigned);
  CALLBACK(plain, SUBMIT, uint64_t, uint64_t, unsigned);
  if (emi)
    emi(endpoint, &construct->ompt_data, operation, teams);
  else if (plain && endpoint == OMP_BEGIN)
    plain(construct->ompt_id, ++last_id, teams);
}
