/* Edits glibc's list of exit handlers in place.
 *
 * No function reorders that list. __cxa_finalize runs one library's handlers early, but running
 * the program's that way would break the order that C and C++ promise between the handlers of
 * different libraries, and would miss those from on_exit.
 *
 * glibc does not export the list. This file registers a handler with a known owner, and looks in
 * libc's variables for the pointer that leads to it. So a list with another layout is never found,
 * and never changed. Entries are moved whole, because glibc scrambles their function pointers. */
#include "base/process/exit_handlers.h"

#include <errno.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/process/object.h"

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
int __cxa_atexit(void (*function)(void *), void *argument, void *owner);

enum { KIND_FREE = 0, KIND_WITH_OWNER = 4, BLOCK_ENTRIES = 32 };

struct entry {
  long kind;
  uintptr_t function, argument;
  uintptr_t owner; /* an address in the object that registered it */
};

/* The newest block comes first, and its last entry in use is the next to run. */
struct block {
  struct block *next;
  size_t used;
  struct entry entries[BLOCK_ENTRIES];
};

static struct block **list;

/* Each appended handler has one of these as its owner. None is a library's own handle, so no
 * library's destructor runs the handler early. */
static struct appended {
  void (*handler)(void);
} appended[64];
static size_t appended_count;

static bool is_owned_by(const struct entry *entry, struct lt_range owners) {
  return entry->kind == KIND_WITH_OWNER && entry->owner >= owners.begin &&
         entry->owner < owners.end;
}

/* Returns false, rather than fault, if `from` is not a readable address. */
static bool read_block(const struct block *from, struct block *to) {
  ssize_t size = sizeof *to;
  ssize_t got = process_vm_readv(getpid(), &(struct iovec){to, sizeof *to}, 1,
                                 &(struct iovec){(void *)from, sizeof *to}, 1, 0);
  int ends[2];
  if (got >= 0 || errno == EFAULT || pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
    return got == size;
  /* A sandbox or an emulator lacks that call. A sanitizer would check the argument of `write`. */
  got = syscall(SYS_write, ends[1], from, size) == size ? read(ends[0], to, sizeof *to) : 0;
  close(ends[0]);
  close(ends[1]);
  return got == size;
}

static bool leads_to(const struct block *address, struct lt_range owners) {
  enum { LOWEST_ADDRESS = 4096, MOST_BLOCKS = 256 };
  struct block block;
  for (int i = 0; i < MOST_BLOCKS; i++, address = block.next) {
    if ((uintptr_t)address < LOWEST_ADDRESS || (uintptr_t)address % sizeof(void *) ||
        !read_block(address, &block) || block.used > BLOCK_ENTRIES)
      return false;
    for (size_t at = 0; at < block.used; at++)
      if (is_owned_by(&block.entries[at], owners))
        return true;
    if (block.used > 1) /* only a sanitizer's own entry can be newer than the one that is sought */
      return false;
  }
  return false;
}

__attribute__((no_sanitize("address", "thread"))) static struct block **
find_list(struct lt_range owners) {
  struct lt_object libc = lt_object_at(gnu_get_libc_version());
  struct block **word = (struct block **)lt_align_up(libc.constants.end, sizeof(void *));
  for (; (uintptr_t)(word + 1) <= libc.memory.end; word++)
    if (leads_to(*word, owners))
      return word;
  return NULL;
}

/* Visits the entries in the order in which they will run. */
struct cursor {
  struct block *block;
  size_t left;
};

static struct cursor first_entry(void) {
  struct block *block = list ? *list : NULL;
  return (struct cursor){block, block ? block->used : 0};
}

static struct entry *next_entry(struct cursor *cursor) {
  while (cursor->block && !cursor->left) {
    cursor->block = cursor->block->next;
    cursor->left = cursor->block ? cursor->block->used : 0;
  }
  return cursor->block ? &cursor->block->entries[--cursor->left] : NULL;
}

/* Shifts the entries after `hole` one place earlier, and puts its own entry last. */
static void move_to_end(struct entry *hole, struct cursor rest) {
  struct entry moved = *hole;
  for (struct entry *entry; (entry = next_entry(&rest)); hole = entry)
    *hole = *entry;
  *hole = moved;
}

void lt_exit_handlers_postpone(struct lt_range memory) {
  size_t count = 0;
  struct cursor cursor = first_entry();
  for (const struct entry *entry; (entry = next_entry(&cursor));)
    count += is_owned_by(entry, memory);

  cursor = first_entry();
  for (struct entry *entry; count && (entry = next_entry(&cursor));)
    for (; count && is_owned_by(entry, memory); count--)
      move_to_end(entry, cursor);
}

void lt_exit_handlers_cancel(struct lt_range memory) {
  struct cursor cursor = first_entry();
  for (struct entry *entry; (entry = next_entry(&cursor));)
    if (is_owned_by(entry, memory))
      entry->kind = KIND_FREE;
}

static void run_appended(void *argument) {
  const struct appended *slot = argument;
  if (slot->handler)
    slot->handler();
}

bool lt_exit_handlers_append(void (*handler)(void)) {
  if (appended_count == LT_COUNT(appended))
    return false;
  struct appended *slot = &appended[appended_count++];
  struct lt_range owner = {(uintptr_t)slot, (uintptr_t)(slot + 1)};
  if (__cxa_atexit(run_appended, slot, slot) != 0)
    return false;
  if (!list)
    list = find_list(owner);
  if (!list)
    return false;
  slot->handler = handler;
  lt_exit_handlers_postpone(owner);
  return true;
}
