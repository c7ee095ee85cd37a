/* A pool of proxy threads, which grows to the most that were ever needed at once. No proxy ever
 * ends, since libomp stops its helper threads when a thread that has called it ends. */
#include "omp/cpu/proxy_thread.h"

#include <stdlib.h>

#include "base/fork.h"
#include "base/thread.h"
#include "omp/libomp/libomp.h"

struct proxy {
  struct proxy *next;
  struct lt_signal turn; /* its count is odd while the proxy has work */
  lt_status (*work)(void *);
  void *argument;
  lt_status outcome;
  bool is_awaited;
};

/* A stack, since the libomp threads of the proxy that finished last may still be awake. */
static struct proxy *idle;

static void forget_threads(struct lt_fork_lock *lock) {
  (void)lock;
  for (struct proxy *next; idle; idle = next) {
    next = idle->next;
    free(idle);
  }
}

static struct lt_fork_lock idle_lock = {.in_child = forget_threads};

static void await_turn(struct proxy *proxy, bool to_work) {
  for (unsigned seen; (seen = lt_signal_read(&proxy->turn)) % 2 != to_work;)
    lt_signal_sleep(&proxy->turn, seen);
}

static void release_proxy(struct proxy *proxy) {
  lt_fork_lock_acquire(&idle_lock);
  proxy->next = idle;
  idle = proxy;
  lt_fork_lock_release(&idle_lock);
}

static void *serve(void *argument) {
  for (struct proxy *self = argument;;) {
    await_turn(self, true);
    bool is_awaited = self->is_awaited;
    self->outcome = self->work(self->argument);
    lt_signal_notify(&self->turn);
    if (!is_awaited)
      release_proxy(self);
  }
  return NULL;
}

static lt_status acquire_proxy(struct proxy **out) {
  lt_fork_lock_acquire(&idle_lock);
  *out = idle;
  if (idle)
    idle = idle->next;
  lt_fork_lock_release(&idle_lock);
  if (*out)
    return NULL;
  *out = calloc(1, sizeof **out);
  if (!*out)
    return &lt_no_host_memory;
  lt_status error =
      lt_thread_start_with_stack("lighter-nowait", lt_libomp_stack_size(), serve, *out);
  if (error)
    free(*out);
  return error;
}

static void hand_over(struct proxy *proxy, lt_status (*work)(void *), void *argument,
                      bool is_awaited) {
  proxy->work = work;
  proxy->argument = argument;
  proxy->is_awaited = is_awaited;
  lt_signal_notify(&proxy->turn);
}

lt_status lt_omp_run_on_proxy_thread(lt_status (*work)(void *), void *argument) {
  struct proxy *proxy;
  LT_TRY(acquire_proxy(&proxy));
  hand_over(proxy, work, argument, true);
  await_turn(proxy, false);
  lt_status outcome = proxy->outcome;
  release_proxy(proxy);
  return outcome;
}

lt_status lt_omp_start_on_proxy_thread(lt_status (*work)(void *), void *argument) {
  struct proxy *proxy;
  LT_TRY(acquire_proxy(&proxy));
  hand_over(proxy, work, argument, false);
  return NULL;
}
