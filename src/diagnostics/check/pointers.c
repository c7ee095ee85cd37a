#include "diagnostics/check/pointers.h"

#include <linux/futex.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "diagnostics/check/data.h"

enum { LARGEST_SEARCHED = 4096, LOWEST_ADDRESS = 1 << 16, MOST_REMEMBERED = 1 << 16 };

/* Functions and virtual tables, which the runtime translates, are not writable. The kernel
 * is asked to OR in zero, atomically; unlike MADV_POPULATE_WRITE, that needs no Linux 5.14. */
static bool is_writable(uintptr_t address) {
  static uint32_t unwatched;
  return address >= LOWEST_ADDRESS && address < (uintptr_t)1 << 56 &&
         syscall(SYS_futex, &unwatched, FUTEX_WAKE_OP, 0, NULL, address & ~(uintptr_t)3,
                 FUTEX_OP(FUTEX_OP_OR, 0, FUTEX_OP_CMP_EQ, 0x7ab)) >= 0;
}

static bool is_the_devices(uintptr_t address) {
  lt_ledger_lock();
  bool was_made_there = lt_ledger_slot(LT_SHELF_DEVICE_POINTERS, &address, sizeof address, 0);
  lt_ledger_unlock();
  return was_made_there || lt_buffer_at(address);
}

static uintptr_t word_at(const void *address) {
  uintptr_t word;
  memcpy(&word, address, sizeof word);
  return word;
}

#define EACH_WORD(at, shadow, range)                                                \
  for (size_t at = lt_align_up((shadow)->host + (range).begin, 8) - (shadow)->host; \
       (at) + 8 <= (range).end && (range).end - (range).begin <= LARGEST_SEARCHED; (at) += 8)

void lt_pointers_note_download(const struct lt_shadow *shadow, struct lt_range range) {
  static size_t remembered;
  EACH_WORD (at, shadow, range) {
    uintptr_t word = word_at((const char *)shadow->host + at);
    if (word == word_at(shadow->exchanged + at) || remembered == MOST_REMEMBERED ||
        !is_writable(word) || is_the_devices(word))
      continue;
    remembered++;
    lt_ledger_lock();
    lt_ledger_slot(LT_SHELF_DEVICE_POINTERS, &word, sizeof word, 1);
    lt_ledger_unlock();
  }
}

static void add(struct lt_strays *strays, struct lt_stray stray) {
  for (size_t i = 0; stray.home && i < strays->count; i++) {
    if (strays->list[i].home == stray.home) {
      strays->list[i] = stray; /* a member comes after its struct, and has the better name */
      return;
    }
  }
  if (strays->count < LT_MOST_STRAYS)
    strays->list[strays->count++] = stray;
}

/* `firstprivate` and `is_device_ptr` pass a pointer just as they do a number. */
static bool is_stray(const struct lt_map_item *item) {
  if (item->role == LT_ROLE_LITERAL)
    return is_writable((uintptr_t)item->base) && !is_the_devices((uintptr_t)item->base);
  return item->role == LT_ROLE_DATA && !item->mapping && (uintptr_t)item->begin >= LOWEST_ADDRESS &&
         !is_the_devices((uintptr_t)item->begin);
}

static void find_parameters(const struct lt_construct *construct, struct lt_strays *strays) {
  LT_EACH_ITEM (item, construct)
    if (item->flags & LT_MAP_KERNEL_ARGUMENT && is_stray(item))
      add(strays, (struct lt_stray){.item = item, .value = item->base});
}

/* A lambda's reference to a firstprivate variable is redirected by a GPU's kernel itself. */
static bool is_private(const struct lt_construct *construct, uintptr_t address) {
  LT_EACH_ITEM (item, construct)
    if (item->role == LT_ROLE_PRIVATE && address == (uintptr_t)item->begin)
      return true;
  return false;
}

/* Those that were copied as they are, and not attached since. */
static void find_members(const struct lt_construct *construct, struct lt_strays *strays) {
  LT_EACH_ITEM (item, construct) {
    const struct lt_shadow *shadow = lt_shadow_of(construct, item);
    if (!shadow)
      continue;
    struct lt_range part = lt_shadow_part(shadow, item);
    EACH_WORD (at, shadow, part) {
      uintptr_t word = word_at(shadow->exchanged + at);
      if (lt_bit(shadow->known, at) && is_writable(word) && !is_the_devices(word) &&
          !(item->role == LT_ROLE_PRIVATE && is_private(construct, word)))
        add(strays,
            (struct lt_stray){item, (char *)word, .home = (char *)shadow->buffer.range.begin + at,
                              .offset = at - part.begin});
    }
  }
}

static void find(const struct lt_construct *construct, bool members, struct lt_strays *strays) {
  strays->count = 0;
  lt_check_lock();
  find_parameters(construct, strays);
  if (members)
    find_members(construct, strays);
  lt_check_unlock();
}

static bool is_literal(const struct lt_stray *stray) {
  return stray->item->role == LT_ROLE_LITERAL;
}

void lt_pointers_before(const struct lt_construct *construct, struct lt_symbol *kernel,
                        bool arguments_by_address, const struct lt_launch *launch,
                        struct lt_strays *strays) {
  const struct lt_device *device = construct->device->core;
  bool is_cpu = lt_device_is_cpu(device);
  if (construct->device->shares_host_memory || (!is_cpu && !device->info.reaches_host_memory) ||
      !lt_search_is_due(LT_FORGOTTEN_MAP, (struct lt_mention){construct->place, ""}, 0))
    return;
  find(construct, true, strays);
  if (is_cpu && strays->count)
    lt_rehearse(construct, kernel, arguments_by_address, launch, strays);
  for (struct lt_stray *at = strays->list; at < strays->list + strays->count; at++)
    at->has_sample = at->verdict == LT_UNTRIED && !at->home && !is_literal(at) &&
                     lt_read_host(at->sample, at->item->begin, sizeof at->sample);
}

static void report(const struct lt_construct *construct, const struct lt_stray *stray,
                   enum lt_severity severity, const char *consequence) {
  char subject[64] = "points";
  if (stray->home)
    snprintf(subject, sizeof subject, "holds, at byte %zu, a pointer", stray->offset);
  lt_find(LT_FORGOTTEN_MAP, severity, lt_mention_of(construct, stray->item),
          "%s to host memory that is not mapped, %s", subject, consequence);
}

static bool was_written(const struct lt_stray *stray) {
  char now[sizeof stray->sample];
  return stray->has_sample && lt_read_host(now, stray->item->begin, sizeof now) &&
         memcmp(now, stray->sample, sizeof now) != 0;
}

static bool is_bad_access(lt_status failure) {
  return strcasestr(failure->text, "address") || strcasestr(failure->text, "memory");
}

static bool has_only_literals(const struct lt_strays *strays) {
  for (size_t i = 0; i < strays->count; i++)
    if (!is_literal(&strays->list[i]))
      return false;
  return true;
}

/* The program may be right that a literal is memory that the device can use: the CPU device's own
 * looks the same as the host's, and so does what another library has pinned. */
void lt_pointers_after(const struct lt_construct *construct, lt_status failure,
                       struct lt_strays *strays) {
  if (failure && (construct->device->shares_host_memory || !is_bad_access(failure)))
    return;
  if (failure) {
    find(construct, false, strays);
    if (has_only_literals(strays))
      find(construct, true, strays);
  }
  for (const struct lt_stray *at = strays->list; at < strays->list + strays->count; at++)
    if (failure)
      report(construct, at, is_literal(at) && strays->count > 1 ? LT_WARNING : LT_ERROR,
             "and the kernel has faulted");
    else if (at->verdict == LT_USED || was_written(at))
      report(construct, at, is_literal(at) ? LT_WARNING : LT_ERROR, "and the kernel uses it");
    else if (at->verdict == LT_UNTRIED && !at->home && !is_literal(at))
      report(construct, at, LT_WARNING, "which this device can reach but others cannot");
}
