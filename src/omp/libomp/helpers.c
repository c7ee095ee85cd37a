/* libomp starts its helper threads for the first deferred construct, and never starts them again.
 * It loses them in three ways, and would then crash or hang at the next such construct:
 *
 *   - A forked child does not have them. No task is pending there, so libomp is told to do without
 *     helpers, and deferred constructs become ordinary tasks.
 *   - A hard pause of the host ends them. It is made a soft one, which OpenMP allows, since a pause
 *     need not release anything.
 *   - They are ended along with any thread of the program's that has used OpenMP. Other threads may
 *     have tasks pending then, and without helpers libomp would not wait for those. So libomp is
 *     not told that the thread has ended, and keeps what it had allocated for it.
 *
 * It also waits for ever for them to start if a setting keeps their team from its full size. So
 * under such a setting it does without them from the beginning.
 *
 * At exit, libomp's destructor wakes the helpers, but joins them only if their leader has ended by
 * then. Otherwise they run on in memory that it frees. So they are ended just before it. */
#include "omp/libomp/helpers.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

#include "base/once.h"
#include "base/process/object.h"
#include "base/thread.h"
#include "omp/common/exiting.h"
#include "omp/libomp/libomp.h"

/* Once this many threads have ended with no deferred construct among them, the program is taken to
 * have finished with the helpers, and libomp is allowed to free threads again. */
enum { MOST_THREADS_KEPT = 64 };

enum { USUAL_HELPERS = 8 };
#define WITHOUT_HELPERS "LIBOMP_USE_HIDDEN_HELPER_TASK=0"

#define LONGEST_WAIT_FOR_LEADER_NS UINT64_C(3000000000)

enum { SOFT_PAUSE = 1, HARD_PAUSE = 2 };

/* An element of the table of pthread keys that glibc exports for debuggers. */
struct key {
  uintptr_t sequence; /* odd while the key is in use */
  void (*destructor)(void *);
};

static void (*_Atomic set_defaults)(const char *settings);
static int (*_Atomic pause_host)(int kind);
static void (*_Atomic end_thread)(void *value);
static void (*libomp_destructor)(void);

static struct key *keys;

static bool stayed_with_parent;
static atomic_bool are_disabled;
static atomic_int running;
static atomic_uint threads_kept; /* since the latest deferred construct */

/* For ending the helpers at exit. */
static LT_THREAD_LOCAL bool is_leader;
static atomic_bool has_leader, leader_has_ended;
static struct lt_signal helpers_ended;

static void disable_helpers(void) {
  if (!atomic_exchange(&are_disabled, true))
    (*atomic_load(&set_defaults))(WITHOUT_HELPERS);
}

static int before_pause(int kind) {
  if (kind > HARD_PAUSE) /* omp_pause_stop_tool, which has to shut libomp down */
    disable_helpers();
  return atomic_load(&pause_host)(kind == HARD_PAUSE ? SOFT_PAUSE : kind);
}

static void before_thread_ends(void *value) {
  if (stayed_with_parent)
    return;
  if (is_leader) {
    (*atomic_load(&end_thread))(value); /* hands the other helpers to libomp's pool */
    leader_has_ended = true;
    return;
  }
  /* At exit, libomp's workers come here too, while libomp is shutting down. */
  if (!are_disabled &&
      (lt_omp_another_thread_is_exiting() || ++threads_kept < MOST_THREADS_KEPT || running > 0))
    return;
  disable_helpers();
  (*atomic_load(&end_thread))(value);
}

/* Only the leader wakes helpers once no more tasks are created. */
static int note_leader_and_post(sem_t *semaphore) {
  has_leader = is_leader = true;
  return sem_post(semaphore);
}

static void watch_for_leader(const struct lt_object *libomp, void *unused) {
  (void)unused;
  lt_object_redirect_calls(libomp, "sem_post", (void (*)(void))note_leader_and_post);
}

/* Runs on a thread that libomp does not know, so that its end changes nothing else. */
static void *end_helpers(void *unused) {
  (*atomic_load(&end_thread))(NULL);
  uint64_t deadline = lt_clock_now() + LONGEST_WAIT_FOR_LEADER_NS;
  while (has_leader && !leader_has_ended && lt_clock_now() < deadline)
    sched_yield();
  lt_signal_notify(&helpers_ended);
  return unused;
}

static void end_helpers_then_libomp(void) {
  if (!are_disabled) {
    lt_libomp_visit(watch_for_leader, NULL);
    if (!lt_thread_start("lighter-exit", end_helpers, NULL))
      while (!lt_signal_read(&helpers_ended))
        lt_signal_wait(&helpers_ended, 0);
  }
  libomp_destructor();
}

/* libomp learns of a thread's end from a key's destructor, and all its routines that pause the host
 * call one function. */
static void intercept(const struct lt_object *libomp, void *unused) {
  (void)unused;
  if (pause_host)
    lt_object_redirect_calls(libomp, "__kmpc_pause_resource", (void (*)(void))before_pause);
  for (struct key *key = keys; key && key < keys + PTHREAD_KEYS_MAX; key++) {
    uintptr_t destructor = (uintptr_t)key->destructor;
    if (key->sequence % 2 && lt_range_covers(&libomp->memory, destructor, destructor + 1)) {
      end_thread = key->destructor;
      __atomic_store_n(&key->destructor, before_thread_ends, __ATOMIC_RELEASE);
      if (!libomp_destructor)
        lt_object_replace_first_destructor(libomp, end_helpers_then_libomp, &libomp_destructor);
      break;
    }
  }
}

/* libomp has just made a new key. */
static void in_child(void) {
  running = 0;
  stayed_with_parent = true;
  disable_helpers();
  lt_libomp_visit(intercept, NULL);
}

static lt_status install(void *unused) {
  (void)unused;
  set_defaults = (void (*)(const char *))lt_libomp_find("kmp_set_defaults");
  pause_host = (int (*)(int))lt_libomp_find("__kmpc_pause_resource");
  if (!set_defaults)
    return NULL;
  /* Registered after libomp's own fork handler, so that it runs after that one. */
  pthread_atfork(NULL, NULL, in_child);
  keys = dlsym(RTLD_DEFAULT, "__pthread_keys");
  lt_libomp_visit(intercept, NULL);
  return NULL;
}

static long number_in(const char *variable, long otherwise) {
  const char *text = getenv(variable);
  return text && *text ? strtol(text, NULL, 10) : otherwise;
}

static bool begins_with(const char *variable, const char *letters) {
  const char *text = getenv(variable);
  return text && *text && strchr(letters, text[strspn(text, " \t")]);
}

static bool may_get_too_few_threads(void) {
  return number_in("OMP_THREAD_LIMIT", LONG_MAX) <
             number_in("LIBOMP_NUM_HIDDEN_HELPER_THREADS", USUAL_HELPERS) ||
         number_in("OMP_MAX_ACTIVE_LEVELS", 1) == 0 || getenv("KMP_DEVICE_THREAD_LIMIT") ||
         getenv("KMP_ALL_THREADS") || begins_with("KMP_LIBRARY", "sS") ||
         (getenv("OMP_DYNAMIC") && !begins_with("OMP_DYNAMIC", "fFnN0"));
}

void lt_libomp_helpers_check_settings(void) {
  if (are_disabled || !may_get_too_few_threads())
    return;
  void (*set)(const char *) = (void (*)(const char *))lt_libomp_find("kmp_set_defaults");
  if (set && !atomic_exchange(&are_disabled, true))
    set(WITHOUT_HELPERS);
}

bool lt_libomp_helpers_stayed_with_parent(void) { return stayed_with_parent; }

int lt_libomp_helpers_busy(void) { return running; }

void lt_libomp_helpers_count(int change) {
  running += change;
  static struct lt_once installed;
  lt_once(&installed, install, NULL);
  if (LT_UNLIKELY(atomic_load_explicit(&threads_kept, memory_order_relaxed)))
    threads_kept = 0;
}
