/* A thread that waits for the loader cannot time itself, so it first starts a watchdog thread.
 *
 * If the lock's holder has kept others waiting for a while, the watchdog sends it a signal. The
 * handler releases the lock, sleeps, and takes it again. To the loader, what other threads do
 * meanwhile is the same as a call of dlopen from the constructor, which it allows. The handler does
 * nothing unless the thread is at a point where it could make such a call itself. */
#include "base/process/loader.h"

#include <errno.h>
#include <gnu/libc-version.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/process/loader_locks.h"
#include "base/process/object.h"
#include "base/thread.h"

/* In milliseconds. Most constructors return before the first signal, which would cut a sleep of
 * theirs short. */
enum { POLL_MS = 2, RELEASE_MS = 10, FIRST_SIGNAL_MS = 500, GIVE_UP_MS = 10000 };

static void (*_Atomic on_deadlock)(const char *);
static atomic_int watched_process; /* not 0 while that process has a watchdog */
static atomic_uint releases;
static atomic_int releasing_thread;

/* These are set before the handler is installed. */
static struct lt_loader_locks locks;
static struct lt_range libc, loader, allocator, lighter;

void lt_loader_on_deadlock(void (*stop)(const char *)) { on_deadlock = stop; }

static void sleep_ms(long count) {
  nanosleep(&(struct timespec){.tv_nsec = count * 1000000}, NULL);
}

/* Where a signal has interrupted a thread. */
struct place {
  uintptr_t code;
  long result, call; /* the registers for a system call's result and number */
};

#if defined(__x86_64__)
static const unsigned char system_call[] = {0x0f, 0x05};

static struct place place_of(const mcontext_t *context) {
  return (struct place){(uintptr_t)context->gregs[REG_RIP], context->gregs[REG_RAX],
                        context->gregs[REG_RAX]};
}
#else
static const unsigned char system_call[] = {0x01, 0x00, 0x00, 0xd4};

static struct place place_of(const mcontext_t *context) {
  return (struct place){context->pc, (long)context->regs[0], (long)context->regs[8]};
}
#endif

static bool is_in(struct lt_range range, uintptr_t code) {
  return lt_range_covers(&range, code, code + 1);
}

static bool has_system_call(uintptr_t code) {
  return !memcmp((const void *)code, system_call, sizeof system_call);
}

/* A system call that was blocked has either failed with EINTR, or is about to be repeated. */
static bool was_waiting_in_libc(struct place place) {
  enum { SCHED_YIELD_BYTES = 32 };
  if (place.code - (uintptr_t)sched_yield < SCHED_YIELD_BYTES ||
      (place.result == -EINTR && has_system_call(place.code - sizeof system_call)))
    return true;
  long call = place.call;
  return has_system_call(place.code) && call != SYS_brk && call != SYS_mmap && call != SYS_munmap &&
         call != SYS_mremap && call != SYS_mprotect && call != SYS_madvise;
}

/* Whether the thread holds no lock that dlopen or an image's constructor needs, such as malloc's.
 */
static bool is_safe(struct place place) {
  int self = gettid();
  if (lt_mutex_holder(locks.load) != self || lt_mutex_holder(locks.tls) == self ||
      lt_mutex_holder(locks.list) == self)
    return false;
  if (is_in(libc, place.code))
    return was_waiting_in_libc(place);
  return !is_in(loader, place.code) && !is_in(allocator, place.code) && !is_in(lighter, place.code);
}

static void release_for_a_moment(int signal, siginfo_t *info, void *context) {
  (void)signal, (void)info;
  int saved_errno = errno;
  if (is_safe(place_of(&((ucontext_t *)context)->uc_mcontext))) {
    unsigned depth = locks.load->__data.__count;
    releasing_thread = gettid();
    for (unsigned i = 0; i < depth; i++)
      pthread_mutex_unlock(locks.load);
    sleep_ms(RELEASE_MS);
    for (unsigned i = 0; i < depth; i++)
      pthread_mutex_lock(locks.load);
    releases++;
    releasing_thread = 0;
  }
  errno = saved_errno;
}

/* Returns a signal that the program does not use, and that is ignored by default; or 0. */
static int install_handler(void) {
  static const int signals[] = {SIGURG, SIGWINCH};
  for (size_t i = 0; i < LT_COUNT(signals) && lt_loader_locks().tls; i++) {
    struct sigaction action;
    sigaction(signals[i], NULL, &action);
    if (action.sa_sigaction == release_for_a_moment)
      return signals[i];
    if (action.sa_handler != SIG_DFL)
      continue;
    locks = lt_loader_locks();
    libc = lt_object_at(gnu_get_libc_version()).memory;
    loader = lt_object_at(locks.load).memory;
    allocator = lt_object_at((const void *)malloc).memory;
    lighter = lt_object_at(&locks).memory;
    action = (struct sigaction){.sa_sigaction = release_for_a_moment,
                                .sa_flags = SA_SIGINFO | SA_RESTART};
    sigfillset(&action.sa_mask);
    return sigaction(signals[i], &action, NULL) == 0 ? signals[i] : 0;
  }
  return 0;
}

__attribute__((no_sanitize("thread"))) static bool has_waiters(pthread_mutex_t *lock) {
  return __atomic_load_n(&lock->__data.__lock, __ATOMIC_RELAXED) > 1;
}

/* Returns when the holder has let go of the lock for good. */
static void watch(pthread_mutex_t *lock, int holder) {
  unsigned seen = releases;
  bool has_released = false;
  for (int waited = 0;
       lt_mutex_holder(lock) == holder || releasing_thread == holder || releases != seen;
       sleep_ms(POLL_MS)) {
    bool is_progress = releases != seen || releasing_thread;
    seen = releases;
    has_released |= is_progress;
    waited = is_progress || !has_waiters(lock) ? 0 : waited + POLL_MS;
    int signal = waited >= (has_released ? POLL_MS : FIRST_SIGNAL_MS) ? install_handler() : 0;
    if (signal)
      tgkill(getpid(), holder, signal);
    void (*stop)(const char *) = on_deadlock;
    if (waited >= GIVE_UP_MS && stop)
      stop("offloading has waited ten seconds for another thread's dlopen, in which a constructor "
           "is probably waiting for it\n  Offload once on the constructor's own thread first.");
  }
}

static void *watchdog(void *lock) {
  do {
    for (int holder; (holder = lt_mutex_holder(lock));)
      watch(lock, holder);
    watched_process = 0; /* first, so that a new holder is seen or another watchdog starts */
  } while (lt_mutex_holder(lock) && atomic_exchange(&watched_process, getpid()) != getpid());
  return NULL;
}

static void start_watchdog(pthread_mutex_t *lock) {
  if (atomic_exchange(&watched_process, getpid()) != getpid() &&
      lt_thread_start("lighter-loader", watchdog, lock))
    watched_process = 0;
}

/* dlsym holds the lock too, but only for a moment, which is not worth a thread. */
static bool stays_held(pthread_mutex_t *lock) {
  enum { TRIES = 50 };
  for (int i = 0; i < TRIES && lt_mutex_holder(lock) && !watched_process; i++)
    sched_yield();
  return lt_mutex_holder(lock);
}

void lt_loader_will_use(void) {
  pthread_mutex_t *lock = lt_loader_locks().load;
  int holder = lt_mutex_holder(lock);
  if (holder && holder != gettid() && stays_held(lock))
    start_watchdog(lock);
}

bool lt_loader_is_held(void) { return lt_mutex_holder(lt_loader_locks().load) == gettid(); }

void lt_loader_will_wait(void) {
  if (lt_loader_is_held())
    start_watchdog(lt_loader_locks().load);
}
