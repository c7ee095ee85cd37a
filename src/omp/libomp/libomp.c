/* Finds libomp's functions by name when they are first needed, and calls them. */
#include "omp/libomp/libomp.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/process/loader.h"
#include "core/program/program.h"
#include "omp/common/report.h"

/* How the name of libomp's file starts. */
static const char *const library_names[] = {"libomp.", "libomp-"};

static bool is_libomp(const struct dl_phdr_info *loaded) {
  for (size_t i = 0; i < LT_COUNT(library_names); i++)
    if (!strncmp(basename(loaded->dlpi_name), library_names[i], strlen(library_names[i])))
      return true;
  return false;
}

void lt_libomp_visit(void (*visit)(const struct lt_object *, void *), void *data) {
  for (size_t i = 0; i < LT_COUNT(library_names); i++)
    lt_object_visit_named(library_names[i], visit, data);
}

static int copy_path_of_libomp(struct dl_phdr_info *loaded, size_t size, void *path) {
  (void)size;
  return is_libomp(loaded) ? snprintf(path, PATH_MAX, "%s", loaded->dlpi_name) : 0;
}

/* If the executable links Lighter and libomp came with a plug-in, RTLD_DEFAULT does not
 * reach it. */
static void *find_in_plugin(const char *name) {
  char path[PATH_MAX];
  void *libomp =
      dl_iterate_phdr(copy_path_of_libomp, path) ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  return libomp ? dlsym(libomp, name) : NULL;
}

void *lt_libomp_find(const char *name) {
  lt_loader_will_use();
  /* The version tells libomp's functions from libgomp's, which may be in the process too. */
  void *function = dlvsym(RTLD_DEFAULT, name, "VERSION");
  if (!function)
    function = find_in_plugin(name);
  return function ? function : dlsym(RTLD_DEFAULT, name);
}

/* Caches a function. Threads that race here find the same one, so none has to wait for another. */
static void *find_once(_Atomic(void *) *known, const char *name) {
  void *function = atomic_load_explicit(known, memory_order_relaxed);
  if (LT_UNLIKELY(!function)) {
    function = lt_libomp_find(name);
    atomic_store_explicit(known, function, memory_order_relaxed);
  }
  return function;
}

#define BIND(variable, name, result, ...)  \
  static _Atomic(void *) known_##variable; \
  result (*(variable))(__VA_ARGS__) = (result (*)(__VA_ARGS__))find_once(&known_##variable, name)

enum omp_policy lt_libomp_policy(void) {
  static atomic_int known = -1;
  int policy = atomic_load_explicit(&known, memory_order_relaxed);
  if (LT_UNLIKELY(policy < 0)) {
    BIND(get, "__kmpc_get_target_offload", int, void);
    policy = get ? get() : OMP_OFFLOAD_DEFAULT;
    atomic_store_explicit(&known, policy, memory_order_relaxed);
  }
  return (enum omp_policy)policy;
}

int lt_libomp_default_device(void) {
  BIND(get, "omp_get_default_device", int, void);
  return get ? get() : 0;
}

bool lt_libomp_is_worker(void) {
  BIND(number, "omp_get_thread_num", int, void);
  return number && number() != 0;
}

struct dependence {
  intptr_t address;
  size_t size;
  uint8_t kind;
};

const struct tgt_ident lt_libomp_no_location = {.flags = 2, .source = ";unknown;unknown;0;0;;"};

static int this_thread(void) {
  BIND(thread_number, "__kmpc_global_thread_num", int, const void *);
  return thread_number ? thread_number(&lt_libomp_no_location) : 0;
}

/* libomp answers most calls while it is still starting, but this one only once it has finished. */
void lt_libomp_await_start(void) { this_thread(); }

void lt_libomp_await(const struct tgt_ident *where, int count, void *dependences) {
  if (count <= 0)
    return;
  BIND(await, "__kmpc_omp_wait_deps", void, const void *, int, int, void *, int, void *);
  if (await)
    await(where ? where : &lt_libomp_no_location, this_thread(), count, dependences, 0, NULL);
}

struct launch_routines {
  int (*team_size)(void), (*get_threads)(void);
  void (*set_threads)(int);
  void (*begin)(const void *, int), (*end)(const void *, int);
  size_t (*stack_size)(void);
};

/* The first launch finds all of these, even those that it does not need. A later launch may come
 * while another thread's dlopen holds the dynamic loader. */
static inline bool find_for_launch(struct launch_routines *out) {
  BIND(team_size, "omp_get_num_threads", int, void);
  BIND(get_threads, "omp_get_max_threads", int, void);
  BIND(set_threads, "omp_set_num_threads", void, int);
  BIND(begin, "__kmpc_serialized_parallel", void, const void *, int);
  BIND(end, "__kmpc_end_serialized_parallel", void, const void *, int);
  BIND(stack_size, "kmp_get_stacksize_s", size_t, void);
  *out = (struct launch_routines){team_size, get_threads, set_threads, begin, end, stack_size};
  return team_size && get_threads && set_threads && begin && end && stack_size;
}

size_t lt_libomp_stack_size(void) {
  struct launch_routines libomp;
  return find_for_launch(&libomp) ? libomp.stack_size() : 0;
}

lt_status lt_libomp_launch(struct lt_queue *queue, struct lt_symbol *kernel,
                           const struct lt_launch *launch) {
  struct launch_routines libomp;
  if (!find_for_launch(&libomp) || kernel->kernel.is_leaf || libomp.team_size() == 1)
    return lt_queue_launch(queue, kernel, launch);
  int thread = this_thread();
  libomp.begin(&lt_libomp_no_location, thread);
  lt_status error = lt_queue_launch(queue, kernel, launch);
  libomp.end(&lt_libomp_no_location, thread);
  return error;
}

lt_status lt_libomp_launch_deferred(struct lt_queue *queue, struct lt_symbol *kernel,
                                    const struct lt_launch *launch) {
  struct launch_routines libomp;
  if (!find_for_launch(&libomp))
    return lt_queue_launch(queue, kernel, launch);
  int threads = libomp.get_threads();
  libomp.set_threads(1);
  lt_status error = lt_queue_launch(queue, kernel, launch);
  libomp.set_threads(threads);
  return error;
}

/* libomp's kmp_task_t, and after it one field of Lighter's. */
struct task {
  void *data;
  int (*entry)(int thread, struct task *task);
  int32_t part;
  void *reserved[2];
  void (*work)(void *data);
};

/* What ThreadSanitizer is told to synchronise on. One object serves all tasks, since libomp orders
 * them and reuses their memory. */
static char tasks;

static int run_task(int thread, struct task *task) {
  (void)thread;
  lt_libomp_tsan_acquire(&tasks);
  task->work(task->data);
  lt_libomp_tsan_release(&tasks);
  return 0;
}

/* An omp_depend_t points to an array of dependences, and the element before it holds
 * their number. */
static size_t length_of(const void *object) {
  return (size_t)((const struct dependence *)object)[-1].address;
}

/* In `teams` but outside `parallel`, libomp reports a team of several threads and has no task
 * queue. */
static bool can_defer(void) {
  BIND(team_size, "omp_get_num_threads", int, void);
  BIND(in_parallel, "omp_in_parallel", int, void);
  return !team_size || !in_parallel || team_size() == 1 || in_parallel();
}

bool lt_libomp_spawn(void (*work)(void *), void *data, size_t size, int count,
                     void *const *objects) {
  BIND(allocate, "__kmpc_omp_target_task_alloc", struct task *, const void *, int, int, size_t,
       size_t, int (*)(int, struct task *), int64_t);
  BIND(submit, "__kmpc_omp_task_with_deps", int, const void *, int, struct task *, int, void *, int,
       void *);
  size_t total = 0;
  for (int i = 0; i < count; i++)
    total += length_of(objects[i]);
  struct dependence *all = malloc((total + 1) * sizeof *all), *next = all;
  if (!all || !allocate || !submit) {
    free(all);
    return false;
  }
  for (int i = 0; i < count; i++)
    next = mempcpy(next, objects[i], length_of(objects[i]) * sizeof *all);

  if (!can_defer()) {
    lt_libomp_await(NULL, (int)total, all);
    free(all);
    work(data);
    return true;
  }
  int thread = this_thread();
  struct task *task =
      allocate(&lt_libomp_no_location, thread, 1, sizeof *task, size, run_task, TGT_DEFAULT_DEVICE);
  lt_libomp_tsan_acquire(&tasks);
  task->work = work;
  memcpy(task->data, data, size);
  lt_libomp_tsan_release(&tasks);
  submit(&lt_libomp_no_location, thread, task, (int)total, all, 0, NULL);
  free(all);
  return true;
}

bool lt_libomp_finish_tasks(void) {
  /* Unlike the others, this one does not start libomp. */
  BIND(thread_count, "__kmpc_global_num_threads", int, const void *);
  if (!thread_count || thread_count(&lt_libomp_no_location) < 2)
    return true;
  BIND(level, "omp_get_level", int, void);
  BIND(taskwait, "__kmpc_omp_taskwait", int, const void *, int);
  if (!level || !taskwait || level() != 0)
    return false;
  taskwait(&lt_libomp_no_location, this_thread());
  return true;
}

static void drop_destructors(const struct lt_object *libomp, void *any) {
  *(bool *)any |= lt_object_take_destructors(libomp).count != 0;
}

bool lt_libomp_leave_running(void) {
  bool any = false;
  lt_libomp_visit(drop_destructors, &any);
  if (!any)
    return false;
  /* libomp detects a second copy of itself by this file, which its destructor removes. */
  for (int is_shared = 0; is_shared < 2; is_shared++) {
    char path[64];
    snprintf(path, sizeof path, "%s/__KMP_REGISTERED_LIB_%d_%d", is_shared ? "/dev/shm" : "/tmp",
             getpid(), (int)getuid());
    unlink(path);
  }
  return true;
}

static void *require(const char *name) {
  void *function = lt_libomp_find(name);
  if (!function)
    lt_omp_stop(NULL, "the CPU device needs libomp's %s, which is not loaded", name);
  return function;
}

static LT_COLD const struct omp_routines *find_routines(void) {
  struct omp_routines *found = malloc(sizeof *found);
  if (!found)
    lt_omp_stop(NULL, "%s", lt_no_host_memory.text);
#define FIND(result, prefix, name, ...) \
  found->name = (result (*)(__VA_ARGS__))require(#prefix #name);
  OMP_ROUTINES(FIND)
  find_for_launch(&(struct launch_routines){0});
  return found;
}

const struct omp_routines *lt_libomp_routines(void) {
  static _Atomic(const struct omp_routines *) known;
  const struct omp_routines *routines = atomic_load_explicit(&known, memory_order_acquire);
  if (LT_LIKELY(routines))
    return routines;
  const struct omp_routines *found = find_routines();
  if (atomic_compare_exchange_strong(&known, &routines, found))
    return found;
  free((void *)found);
  return routines;
}
