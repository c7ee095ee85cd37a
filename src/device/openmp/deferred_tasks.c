/* Implements tasks in kernels that use `detach`, where a task can outlast its body, and so another
 * task's dependences can be unmet. The pass in src/compiler/passes/teams/task_waits.c makes those
 * kernels call this file.
 *
 * A task still runs only on the thread that creates it, and at once if its dependences are met.
 * Otherwise it runs when that thread next creates a task, yields or waits. So each implicit task
 * has a list of incomplete tasks that no other thread touches, and a barrier has only to empty it.
 */
#include <gpuintrin.h>

#include "device/openmp/idle_threads.h"
#include "device/openmp/tasks.h"
#include "device/services/services.h"

void __kmpc_barrier(LT_LOC_GTID);

/* Keeps alive the functions that the pass adds calls to, as kernel.c does for other passes. */
__attribute__((used)) void *const __lighter_kept_for_tasks[] = {
    (void *)__lighter_begin_team_tasks,  (void *)__lighter_begin_implicit_task,
    (void *)__lighter_end_implicit_task, (void *)__lighter_suspend_tasks,
    (void *)__lighter_resume_tasks,      (void *)__lighter_poll_tasks,
    (void *)__lighter_submit_task,       (void *)__lighter_end_task_part,
    (void *)__lighter_run_task_part,     (void *)__lighter_begin_undeferred_task,
    (void *)__lighter_submit_empty_task, (void *)__lighter_begin_taskgroup,
    (void *)__lighter_taskloop,          (void *)__kmpc_barrier};

/* The compiler's record of one list item of `depend`. */
struct lt_dependence {
  uintptr_t address;
  size_t size;
  uint8_t kind;
};

enum { IN = 0x1, MUTEXINOUTSET = 0x4, INOUTSET = 0x8, ALL_MEMORY = 0x80 };

struct dependences {
  const struct lt_dependence *items;
  int32_t count;
};

/* A `taskgroup` is known by the task that began it, and by how many that task then had open. */
struct group {
  uint32_t task, depth;
};

enum stage { DEFERRED, RUNNING, AWAITING_EVENT };

/* An incomplete task. Its dependences follow it in memory. */
struct node {
  struct node *next, *previous; /* in order of creation */
  struct node *ancestor;        /* the nearest that is incomplete */
  struct node *blocker;         /* a sibling that must complete first; null if none is known */
  struct node *interrupted;     /* the task that the thread was running before this one */
  struct lt_task *task;
  uint32_t number, parent; /* a number stays valid after its task is freed */
  struct group group;
  uint32_t open_groups;
  int32_t dependence_count;
  struct lt_scope scope; /* of its creator */
  uint8_t stage;
  bool is_referenced; /* it has been an `ancestor` or a `blocker` */
};

struct lt_implicit_task {
  struct node self; /* also the head of the circular list */
  struct node *current;
  struct lt_implicit_task *outer;
  uint32_t created, deferred; /* counts */
  uint32_t fulfilments_seen;
  uint32_t arrivals_expected;
  bool has_arrived;
  enum lt_activity activity;
  struct lt_stall stall;
};

_Static_assert(sizeof(struct lt_implicit_task) <= sizeof(uint64_t) * LT_IMPLICIT_TASK_WORDS,
               "as the pass makes room for it");

typedef struct lt_implicit_task *implicit_task_pointer;
static LT_SHARED implicit_task_pointer implicit_tasks[LT_MAX_THREADS];

/* Counts the arrivals of threads at LT_WAIT_THREADS in the team's current region. */
static LT_SHARED uint32_t arrivals;

/* Counts the fulfilled events, so that a thread looks at its own only when that may be of use. */
static uint32_t fulfilments;

/* The values are unlikely ones, so that most invalid handles are noticed. */
enum { EVENT_PENDING = 0x45564e50, EVENT_FULFILLED = 0x45564e46 };

// NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared
#define EACH_NODE(name, root) \
  for (struct node *name = (root)->self.next; (name) != &(root)->self; (name) = (name)->next)
// NOLINTEND(bugprone-macro-parentheses)

LT_INLINE struct lt_implicit_task *own_root(void) { return implicit_tasks[lt_thread_id()]; }

/* Events */

void *__kmpc_task_allow_completion_event(LT_LOC_GTID, struct lt_task *task) {
  LT_ATOMIC(DEVICE, store_n, &lt_task_header(task)->event, EVENT_PENDING);
  LT_DEVICE_FENCE();
  return &lt_task_header(task)->event;
}

LT_NOINLINE void omp_fulfill_event(uint32_t *event) {
  uint32_t expected = EVENT_PENDING;
  LT_DEVICE_FENCE();
  if (!lt_heap_contains(event) || !LT_CAS(DEVICE, event, &expected, EVENT_FULFILLED))
    lt_fail("omp_fulfill_event was given an event that is already fulfilled, or that no `detach` "
            "clause on this device has made");
  LT_DEVICE_FENCE();
  LT_ATOMIC(DEVICE, fetch_add, &fulfilments, 1);
}

static bool awaits_event(const struct node *node) {
  return LT_ATOMIC(DEVICE, load_n, &lt_task_header(node->task)->event) == EVENT_PENDING;
}

/* Dependences */

static struct dependences dependences_of(const struct node *node) {
  return (struct dependences){(const struct lt_dependence *)(node + 1), node->dependence_count};
}

/* Whether a task with the dependence `own` must wait for a sibling. Tasks with `mutexinoutset` run
 * in any order, so only one that has started holds up the others. */
static bool must_wait(struct lt_dependence own, const struct node *sibling, bool is_earlier) {
  struct dependences others = dependences_of(sibling);
  for (const struct lt_dependence *other = others.items; other < others.items + others.count;
       other++) {
    if (other->address != own.address && !((other->kind | own.kind) & ALL_MEMORY))
      continue;
    bool is_same_kind = other->kind == own.kind;
    if (is_same_kind && own.kind == MUTEXINOUTSET
            ? sibling->stage != DEFERRED
            : is_earlier && !(is_same_kind && (own.kind == IN || own.kind == INOUTSET)))
      return true;
  }
  return false;
}

/* Returns a child of `parent` that holds up the task `number`, or null. */
static LT_NOINLINE struct node *find_blocker(struct lt_implicit_task *root, uint32_t parent,
                                             uint32_t number, struct dependences own) {
  if (!own.count)
    return NULL;
  EACH_NODE(sibling, root)
  for (int32_t i = 0; sibling->parent == parent && sibling->number != number && i < own.count; i++)
    if (must_wait(own.items[i], sibling, sibling->number < number))
      return sibling;
  return NULL;
}

static bool is_blocked(struct lt_implicit_task *root, struct node *node) {
  if (!node->blocker)
    node->blocker = find_blocker(root, node->parent, node->number, dependences_of(node));
  if (node->blocker)
    node->blocker->is_referenced = true;
  return node->blocker;
}

/* A task's life */

static struct group innermost_group(const struct node *node) {
  return node->open_groups ? (struct group){node->number, node->open_groups} : node->group;
}

static size_t node_size(int32_t dependence_count) {
  return sizeof(struct node) + (size_t)dependence_count * sizeof(struct lt_dependence);
}

static LT_NOINLINE struct node *add_node(struct lt_implicit_task *root, struct lt_task *task,
                                         LT_DEPENDENCES) {
  struct node *node = lt_heap_alloc_or_abort(node_size(count + other_count));
  *node = (struct node){.next = &root->self,
                        .previous = root->self.previous,
                        .ancestor = root->current,
                        .task = task,
                        .number = ++root->created,
                        .parent = root->current->number,
                        .group = innermost_group(root->current),
                        .dependence_count = count + other_count,
                        .scope = lt_scope_save()};
  for (int32_t i = 0; i < count + other_count; i++)
    ((struct lt_dependence *)(node + 1))[i] = i < count ? list[i] : other_list[i - count];
  node->previous->next = root->self.previous = node;
  root->current->is_referenced = true;
  root->deferred++;
  return node;
}

/* The task inherits its creator's settings, not those of the task that it interrupts. */
static LT_NOINLINE void start(struct lt_implicit_task *root, struct node *node) {
  struct lt_scope outer = lt_scope_save();
  lt_scope_restore(node->scope);
  lt_task_enter(node->task);
  lt_task_header(node->task)->outer = outer;
  node->stage = RUNNING;
  node->interrupted = root->current;
  root->current = node;
  root->deferred--;
}

static LT_NOINLINE void complete(struct lt_implicit_task *root, struct node *node) {
  node->previous->next = node->next;
  node->next->previous = node->previous;
  if (node->is_referenced)
    EACH_NODE(other, root) {
      other->ancestor = other->ancestor == node ? node->ancestor : other->ancestor;
      other->blocker = other->blocker == node ? NULL : other->blocker;
    }
  /* Freeing has a fence, which also acquires what was written before the event was fulfilled. */
  lt_heap_free(lt_task_header(node->task), lt_task_header(node->task)->size);
  lt_heap_free(node, node_size(node->dependence_count));
}

LT_NOINLINE int32_t __lighter_end_task_part(struct lt_task *task) {
  struct lt_task_header *header = lt_task_header(task);
  if (header->has_next_part) {
    header->has_next_part = false;
    return true;
  }
  lt_task_destroy_privates(task);
  lt_scope_restore(header->outer);
  struct lt_implicit_task *root = own_root();
  struct node *node = root->current;
  root->current = node->interrupted;
  node->stage = AWAITING_EVENT;
  if (!awaits_event(node))
    complete(root, node);
  return false;
}

void __lighter_run_task_part(struct lt_task *task) { task->run((int32_t)lt_thread_id(), task); }

static void run(struct lt_implicit_task *root, struct node *node) {
  struct lt_task *task = node->task;
  start(root, node);
  do
    __lighter_run_task_part(task);
  while (__lighter_end_task_part(task));
}

/* Scheduling */

static void set_activity(struct lt_implicit_task *root, enum lt_activity activity) {
  if (root->activity == activity)
    return;
  lt_activity_change(root->activity, activity);
  root->activity = activity;
  root->stall = (struct lt_stall){0};
}

static void complete_fulfilled(struct lt_implicit_task *root) {
  uint32_t count = LT_ATOMIC(DEVICE, load_n, &fulfilments);
  if (count == root->fulfilments_seen)
    return;
  root->fulfilments_seen = count;
  LT_DEVICE_FENCE();
  for (struct node *node = root->self.next, *next; node != &root->self; node = next) {
    next = node->next;
    if (node->stage == AWAITING_EVENT && !awaits_event(node))
      complete(root, node);
  }
}

static struct node *find_ready(struct lt_implicit_task *root, const struct node *within) {
  if (!root->deferred)
    return NULL;
  EACH_NODE(node, root) {
    if (node->stage != DEFERRED || is_blocked(root, node))
      continue;
    for (const struct node *above = node->ancestor; above; above = above->ancestor)
      if (above == within)
        return node;
  }
  return NULL;
}

/* Runs the descendants of `within` that are ready. OpenMP allows only those of the current task,
 * since another task might want a lock that the current one holds. */
static LT_NOINLINE void run_ready(struct lt_implicit_task *root, const struct node *within) {
  while (root->self.next != &root->self) {
    complete_fulfilled(root);
    struct node *node = find_ready(root, within);
    if (!node)
      return;
    set_activity(root, LT_BUSY);
    run(root, node);
  }
}

/* An untied task submits itself again at the end of each part. */
LT_NOINLINE int32_t __lighter_submit_task(struct lt_task *task, LT_DEPENDENCES) {
  if (lt_task_header(task)->is_running) {
    lt_task_header(task)->has_next_part = true;
    return false;
  }
  struct lt_implicit_task *root = own_root();
  run_ready(root, root->current);
  struct node *node = add_node(root, task, count, list, other_count, other_list);
  if (is_blocked(root, node))
    return false;
  start(root, node);
  return true;
}

void __lighter_begin_undeferred_task(struct lt_task *task, LT_DEPENDENCES) {
  start(own_root(), add_node(own_root(), task, count, list, other_count, other_list));
}

static int32_t do_nothing(int32_t thread LT_UNUSED, struct lt_task *task LT_UNUSED) { return 0; }

void __lighter_submit_empty_task(LT_DEPENDENCES) {
  struct lt_task *task = __kmpc_omp_task_alloc(NULL, 0, 0, sizeof *task, 0, do_nothing);
  if (__lighter_submit_task(task, count, list, other_count, other_list))
    __lighter_end_task_part(task);
}

static void run_chunk(struct lt_task *task) {
  run(own_root(), add_node(own_root(), task, 0, NULL, 0, NULL));
}

void __lighter_taskloop(LT_TASKLOOP) {
  lt_taskloop(pattern, lower, upper, step, division, amount, is_strict, copy, run_chunk);
}

/* Waiting */

void __lighter_begin_taskgroup(void) { own_root()->current->open_groups++; }

static bool try_end_group(struct lt_implicit_task *root) {
  struct group group = innermost_group(root->current);
  EACH_NODE(node, root)
  if (node->group.task == group.task && node->group.depth == group.depth)
    return false;
  root->current->open_groups--;
  return true;
}

static bool have_all_arrived(struct lt_implicit_task *root) {
  if (!lt_in_active_region())
    return true;
  if (!root->has_arrived) {
    root->arrivals_expected += lt_num_threads();
    LT_ATOMIC(WRKGRP, fetch_add, &arrivals, 1);
  }
  root->has_arrived = (int32_t)(LT_ATOMIC(WRKGRP, load_n, &arrivals) - root->arrivals_expected) < 0;
  return !root->has_arrived;
}

static bool is_over(struct lt_implicit_task *root, enum lt_task_wait wait, LT_DEPENDENCES) {
  uint32_t parent = root->current->number;
  switch (wait) {
  case LT_WAIT_NOTHING:
    return true;
  case LT_WAIT_CHILDREN:
    EACH_NODE(node, root)
    if (node->parent == parent)
      return false;
    return true;
  case LT_WAIT_GROUP:
    return try_end_group(root);
  case LT_WAIT_ALL:
    return root->self.next == &root->self;
  case LT_WAIT_THREADS:
    return have_all_arrived(root);
  default:
    return (wait == LT_WAIT_DEPENDENCES_IF_FINAL && !(lt_state() & LT_IN_FINAL_TASK)) ||
           (!find_blocker(root, parent, UINT32_MAX, (struct dependences){list, count}) &&
            !find_blocker(root, parent, UINT32_MAX, (struct dependences){other_list, other_count}));
  }
}

/* When all threads are idle, a task that OpenMP would not schedule here is the only hope. After
 * that, a kernel that is just starting gets some time. A thread that waits only for other threads
 * gives up last, since they know the cause. */
static void check_progress(struct lt_implicit_task *root, enum lt_task_wait wait) {
  enum { PATIENCE_MS = 2000 };
  uint64_t idle_ms = lt_stall_poll(&root->stall);
  if (idle_ms)
    run_ready(root, &root->self);
  if (wait == LT_WAIT_THREADS && idle_ms > 2 * (uint64_t)PATIENCE_MS)
    lt_fail("it waits at a barrier that other threads of its region never reach");
  if (wait != LT_WAIT_THREADS && idle_ms > PATIENCE_MS)
    lt_fail("it waits for a task with `detach`, and no thread is left that could fulfil the event");
}

LT_NOINLINE int32_t __lighter_poll_tasks(enum lt_task_wait wait, int32_t has_yielded,
                                         LT_DEPENDENCES) {
  struct lt_implicit_task *root = own_root();
  run_ready(root, root->current);
  if (is_over(root, wait, count, list, other_count, other_list)) {
    set_activity(root, LT_BUSY);
    return true;
  }
  set_activity(root, LT_LANES_IN_LOCKSTEP && !has_yielded ? LT_BLOCKING_WARP : LT_IDLE);
  check_progress(root, wait);
  if (!has_yielded)
    lt_pause();
  return false;
}

/* Implicit tasks */

void __lighter_begin_team_tasks(void) { lt_activity_reset_team(); }

LT_NOINLINE void __lighter_begin_implicit_task(struct lt_implicit_task *task) {
  *task = (struct lt_implicit_task){.self = {.next = &task->self, .previous = &task->self},
                                    .current = &task->self,
                                    .outer = own_root()};
  implicit_tasks[lt_thread_id()] = task;
  set_activity(task, LT_BUSY);
}

LT_NOINLINE void __lighter_end_implicit_task(struct lt_implicit_task *task) {
  set_activity(task, LT_IDLE);
  implicit_tasks[lt_thread_id()] = task->outer;
}

void __lighter_suspend_tasks(void) {
  if (lt_in_team_code())
    arrivals = 0;
  set_activity(own_root(), LT_IDLE);
}

void __lighter_resume_tasks(void) { set_activity(own_root(), LT_BUSY); }
