/* One thread looks at all watched leagues at intervals, and sleeps while there are none. */
#include "omp/cpu/turns.h"

#include "base/fork.h"
#include "base/thread.h"
#include "omp/common/exiting.h"
#include "omp/cpu/proxy_thread.h"

/* Teams that are only slow look the same as teams that wait, so the first thread is added late. */
#define INTERVAL_NS UINT64_C(50000000)
enum { IDLE_LOOKS = 4 };

static struct lt_list watched = LT_LIST_INIT(watched);
static bool has_watcher;
static struct lt_signal watch_began, thread_finished;

static struct omp_turns *turns_at(struct lt_list *entry) {
  return LT_CONTAINER(entry, struct omp_turns, entry);
}

static void forget_threads(struct lt_fork_lock *unused) {
  (void)unused;
  has_watcher = false;
  while (!lt_list_is_empty(&watched)) {
    turns_at(watched.next)->running = 0;
    lt_list_remove(watched.next);
  }
}

static struct lt_fork_lock lock = {.in_child = forget_threads};

/* Returns how many threads to add. Each look at a league that is stuck doubles its threads. */
static int look_at(struct omp_turns *turns) {
  int64_t progress = -turns->added, left = 0; /* an added thread's first team is no progress */
  for (int i = 0; i < turns->block_count; i++) {
    int next = turns->blocks[i].next;
    progress += next;
    left += turns->blocks[i].end - next;
  }
  if (progress > turns->progress) {
    turns->progress = progress;
    turns->idle_looks = 0;
    return 0;
  }
  if (++turns->idle_looks < IDLE_LOOKS)
    return 0;
  int room = turns->most_added - turns->added, as_many = turns->block_count + turns->added;
  int count = (int)lt_min((uint64_t)left, lt_min((uint64_t)room, (uint64_t)as_many));
  turns->added += count;
  turns->running += count;
  return count;
}

/* Returns the next league that needs threads. They are counted already, which keeps it alive. */
static struct omp_turns *find_stuck(unsigned look, int *count) {
  struct omp_turns *found = NULL;
  lt_fork_lock_acquire(&lock);
  for (struct lt_list *at = watched.next; !found && at != &watched; at = at->next) {
    struct omp_turns *turns = turns_at(at);
    *count = turns->latest_look == look ? 0 : look_at(turns);
    turns->latest_look = look;
    if (*count)
      found = turns;
  }
  lt_fork_lock_release(&lock);
  return found;
}

static void uncount(struct omp_turns *turns) {
  turns->running--;
  lt_signal_notify(&thread_finished);
}

static lt_status run_added(void *argument) {
  struct omp_turns *turns = argument;
  turns->run_added(turns);
  uncount(turns);
  return NULL;
}

static void await_league(void) {
  unsigned seen = lt_signal_read(&watch_began);
  lt_fork_lock_acquire(&lock);
  bool is_idle = lt_list_is_empty(&watched);
  lt_fork_lock_release(&lock);
  if (is_idle)
    lt_signal_sleep(&watch_began, seen);
}

static void *watch(void *unused) {
  for (unsigned look = 1;; look++) {
    await_league();
    lt_omp_sleep_until(lt_clock_now() + INTERVAL_NS);
    int count;
    for (struct omp_turns *turns; (turns = find_stuck(look, &count));)
      while (count--)
        if (lt_omp_start_on_proxy_thread(run_added, turns))
          uncount(turns);
  }
  return unused;
}

/* Without a watcher the teams still all run, in turns. */
void lt_omp_turns_watch(struct omp_turns *turns) {
  lt_fork_lock_acquire(&lock);
  lt_list_append(&watched, &turns->entry);
  if (!has_watcher)
    has_watcher = !lt_thread_start("lighter-teams", watch, NULL);
  lt_fork_lock_release(&lock);
  lt_signal_notify(&watch_began);
}

void lt_omp_turns_finish(struct omp_turns *turns) {
  lt_fork_lock_acquire(&lock);
  lt_list_remove(&turns->entry);
  lt_fork_lock_release(&lock);
  for (;;) {
    unsigned seen = lt_signal_read(&thread_finished);
    if (!turns->running)
      return;
    lt_signal_sleep(&thread_finished, seen);
  }
}
