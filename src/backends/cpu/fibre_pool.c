#include "backends/cpu/fibre_pool.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/fork.h"

#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102 /* Linux 6.13 */
#endif

/* Multiples of every page size. A frame would have to be larger than the guard to leap over it. */
#define GUARD (64 * LT_KIB)
#define STAGGER (64 * LT_KIB)
#define SLOT (GUARD + LT_ITEM_STACK + STAGGER)

/* On older systems a stack and its guard are two of the 65,530 mappings that a process may have.
 * Beyond this many such stacks, threads share the crews that exist. */
enum { MOST_MAPPED_STACKS = 16 * 1024 };

static void forget_lent_crews(struct lt_fork_lock *lock);

static struct {
  struct lt_fork_lock lock;
  struct lt_crew *idle;
  size_t stacks; /* in all crews, idle or not */
  atomic_bool guards_need_mappings;
  struct lt_signal changed;
} crews = {.lock.in_child = forget_lent_crews};

static void forget_lent_crews(struct lt_fork_lock *lock) {
  (void)lock;
  crews.stacks = 0;
  for (struct lt_crew *crew = crews.idle; crew; crew = crew->next_idle)
    crews.stacks += crew->size;
  atomic_store(&crews.changed.sleepers, 0);
}

static bool install_guard(char *slot) {
  if (!atomic_load(&crews.guards_need_mappings) && madvise(slot, GUARD, MADV_GUARD_INSTALL) == 0)
    return true;
  atomic_store(&crews.guards_need_mappings, true);
  return mprotect(slot, GUARD, PROT_NONE) == 0;
}

static lt_status map_stacks(size_t count, char **out) {
  char *stacks = mmap(NULL, count * SLOT, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  bool is_ready = stacks != MAP_FAILED;
  if (is_ready) /* or the first touch of each stack would commit all of it */
    madvise(stacks, count * SLOT, MADV_NOHUGEPAGE);
  for (size_t i = 0; is_ready && i < count; i++)
    is_ready = install_guard(stacks + i * SLOT);
  if (is_ready) {
    *out = stacks;
    return NULL;
  }
  lt_status error = lt_fail(LT_ERR_OUT_OF_RESOURCES, "cannot map stacks for %zu work items: %s",
                            count, strerror(errno));
  if (stacks != MAP_FAILED)
    munmap(stacks, count * SLOT);
  return error;
}

static lt_status make_crew(size_t size, void (*function)(struct lt_fibre *), struct lt_crew **out) {
  struct lt_crew *crew = calloc(1, sizeof *crew + size * sizeof *crew->members);
  if (!crew)
    return &lt_no_host_memory;
  lt_status error = map_stacks(size, &crew->stacks);
  if (error) {
    free(crew);
    return error;
  }
  crew->size = size;
  for (size_t i = 0; i < size; i++) {
    /* Tops at equal offsets would all compete for the same few sets of each cache and TLB. */
    size_t extra = i * (4 * LT_KIB + 320) % STAGGER;
    lt_fibre_make(&crew->members[i].fibre, crew->stacks + i * SLOT + GUARD, LT_ITEM_STACK + extra,
                  function);
  }
  *out = crew;
  return NULL;
}

static void destroy_crew(struct lt_crew *crew) {
  for (size_t i = 0; i < crew->size; i++)
    lt_fibre_destroy(&crew->members[i].fibre);
  munmap(crew->stacks, crew->size * SLOT);
  free(crew);
}

static void release_stacks(size_t count) {
  lt_fork_lock_acquire(&crews.lock);
  crews.stacks -= count;
  lt_fork_lock_release(&crews.lock);
  lt_signal_notify(&crews.changed);
}

/* Takes an idle crew of any size. If there is none, reserves `size` stacks and gives null. */
static struct lt_crew *take_or_reserve(size_t size) {
  for (;;) {
    unsigned seen = lt_signal_read(&crews.changed);
    lt_fork_lock_acquire(&crews.lock);
    struct lt_crew *crew = crews.idle;
    size_t most = atomic_load(&crews.guards_need_mappings) ? MOST_MAPPED_STACKS : SIZE_MAX;
    bool has_room = crews.stacks + size <= lt_min(most, lt_most_fibres);
    if (crew)
      crews.idle = crew->next_idle;
    else if (has_room)
      crews.stacks += size;
    lt_fork_lock_release(&crews.lock);
    if (crew || has_room)
      return crew;
    lt_signal_wait(&crews.changed, seen);
  }
}

lt_status lt_crew_borrow(size_t least, void (*function)(struct lt_fibre *), struct lt_crew **out) {
  size_t size = 1;
  while (size < least) /* so that growing groups replace a crew only a few times */
    size *= 2;
  for (struct lt_crew *crew; (crew = take_or_reserve(size));) {
    size_t found = crew->size;
    if (found >= size) {
      *out = crew;
      return NULL;
    }
    destroy_crew(crew); /* so that there are never more crews than were once in use together */
    release_stacks(found);
  }
  lt_status error = make_crew(size, function, out);
  if (error)
    release_stacks(size);
  return error;
}

void lt_crew_give_back(struct lt_crew *crew) {
  lt_fork_lock_acquire(&crews.lock);
  crew->next_idle = crews.idle;
  crews.idle = crew;
  lt_fork_lock_release(&crews.lock);
  lt_signal_notify(&crews.changed);
}
