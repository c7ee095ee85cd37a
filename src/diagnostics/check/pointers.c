/* Searches a kernel's arguments and its small mappings for words that look like pointers to host
 * memory, and reports those that the kernel turns out to use. */
#include "diagnostics/check/pointers.h"

#include <linux/futex.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "diagnostics/check/dry_run.h"
#include "diagnostics/check/findings.h"
#include "diagnostics/common/statistics.h"

enum { MAX_SEARCHED_BYTES = 4096, LOWEST_ADDRESS = 1 << 16, MAX_REMEMBERED = 1 << 16 };

/* Whether the address is in writable host memory. That rules out most numbers, and also functions
 * and virtual tables, whose pointers the runtime translates. Linux is asked to OR zero into the
 * word, atomically, which fails instead of faulting. Unlike MADV_POPULATE_WRITE, that works before
 * Linux 5.14. */
static bool is_writable(uintptr_t address) {
  static uint32_t unused_futex;
  return address >= LOWEST_ADDRESS && address < (uintptr_t)1 << 56 &&
         syscall(SYS_futex, &unused_futex, FUTEX_WAKE_OP, 0, NULL, address & ~(uintptr_t)3,
                 FUTEX_OP(FUTEX_OP_OR, 0, FUTEX_OP_CMP_EQ, 0x7ab)) >= 0;
}

static bool is_device_pointer(uintptr_t address) {
  lt_statistics_lock();
  bool was_stored_by_kernel =
      lt_statistics_slot(LT_NAMESPACE_DEVICE_POINTERS, &address, sizeof address, 0);
  lt_statistics_unlock();
  return was_stored_by_kernel || lt_buffer_at(address);
}

static uintptr_t word_at(const void *address) {
  uintptr_t word;
  memcpy(&word, address, sizeof word);
  return word;
}

/* Loops over the offsets of the range's aligned words, unless the range is too large to search. */
#define EACH_WORD(at, shadow, range)                                                \
  for (size_t at = lt_align_up((shadow)->host + (range).begin, 8) - (shadow)->host; \
       (at) + 8 <= (range).end && (range).end - (range).begin <= MAX_SEARCHED_BYTES; (at) += 8)

void lt_pointers_note_download(const struct lt_shadow *shadow, struct lt_range range) {
  static size_t remembered;
  EACH_WORD (at, shadow, range) {
    uintptr_t word = word_at((const char *)shadow->host + at);
    if (word == word_at(shadow->last_copy + at) || remembered == MAX_REMEMBERED ||
        !is_writable(word) || is_device_pointer(word))
      continue;
    remembered++;
    lt_statistics_lock();
    lt_statistics_slot(LT_NAMESPACE_DEVICE_POINTERS, &word, sizeof word, 1);
    lt_statistics_unlock();
  }
}

static void add(struct lt_unmapped_pointers *pointers, struct lt_unmapped_pointer pointer) {
  for (size_t i = 0; pointer.device_address && i < pointers->count; i++) {
    if (pointers->list[i].device_address == pointer.device_address) {
      pointers->list[i] = pointer; /* a member comes after its struct, and has the better name */
      return;
    }
  }
  if (pointers->count < LT_MAX_UNMAPPED_POINTERS)
    pointers->list[pointers->count++] = pointer;
}

/* A literal may be a pointer, since `firstprivate` and `is_device_ptr` pass one just as they pass a
 * number. */
static bool is_unmapped_argument(const struct lt_map_item *item) {
  if (item->role == LT_ROLE_LITERAL)
    return is_writable((uintptr_t)item->base) && !is_device_pointer((uintptr_t)item->base);
  return item->role == LT_ROLE_DATA && !item->mapping && (uintptr_t)item->begin >= LOWEST_ADDRESS &&
         !is_device_pointer((uintptr_t)item->begin);
}

static void find_arguments(const struct lt_construct *construct,
                           struct lt_unmapped_pointers *pointers) {
  LT_EACH_ITEM (item, construct)
    if (item->flags & LT_MAP_KERNEL_ARGUMENT && is_unmapped_argument(item))
      add(pointers, (struct lt_unmapped_pointer){.item = item, .value = item->base});
}

/* Whether the address is that of a firstprivate variable. A lambda may hold such a reference, and a
 * GPU's kernel redirects it to the private copy itself. */
static bool is_private(const struct lt_construct *construct, uintptr_t address) {
  LT_EACH_ITEM (item, construct)
    if (item->role == LT_ROLE_PRIVATE && address == (uintptr_t)item->begin)
      return true;
  return false;
}

/* Finds the pointers inside the items' data that were copied unchanged, and not attached since. */
static void find_members(const struct lt_construct *construct,
                         struct lt_unmapped_pointers *pointers) {
  LT_EACH_ITEM (item, construct) {
    const struct lt_shadow *shadow = lt_shadow_of_item(construct, item);
    if (!shadow)
      continue;
    struct lt_range part = lt_shadow_item_range(shadow, item);
    EACH_WORD (at, shadow, part) {
      uintptr_t word = word_at(shadow->last_copy + at);
      if (lt_bitmap_get(shadow->copied, at) && is_writable(word) && !is_device_pointer(word) &&
          !(item->role == LT_ROLE_PRIVATE && is_private(construct, word)))
        add(pointers,
            (struct lt_unmapped_pointer){item, (char *)word,
                                         .device_address = (char *)shadow->buffer.range.begin + at,
                                         .offset = at - part.begin});
    }
  }
}

static void find(const struct lt_construct *construct, bool members,
                 struct lt_unmapped_pointers *pointers) {
  pointers->count = 0;
  lt_check_lock();
  find_arguments(construct, pointers);
  if (members)
    find_members(construct, pointers);
  lt_check_unlock();
}

static bool is_literal(const struct lt_unmapped_pointer *pointer) {
  return pointer->item->role == LT_ROLE_LITERAL;
}

/* A GPU that cannot reach host memory needs no search here, since a fault will prompt one. On a GPU
 * that can, a change in the sampled bytes shows that the kernel wrote through the pointer. */
void lt_pointers_before_kernel(const struct lt_construct *construct, struct lt_symbol *kernel,
                               bool arguments_by_address, const struct lt_launch *launch,
                               struct lt_unmapped_pointers *pointers) {
  const struct lt_device *device = construct->device->core;
  bool is_cpu = lt_device_is_cpu(device);
  if (construct->device->shares_host_memory || (!is_cpu && !device->info.reaches_host_memory) ||
      !lt_finding_search_is_due(LT_FINDING_FORGOTTEN_MAP,
                                (struct lt_variable){construct->place, ""}, 0))
    return;
  find(construct, true, pointers);
  if (is_cpu && pointers->count)
    lt_kernel_dry_run(construct, kernel, arguments_by_address, launch, pointers);
  for (struct lt_unmapped_pointer *at = pointers->list; at < pointers->list + pointers->count; at++)
    at->has_sample = at->use == LT_POINTER_USE_UNKNOWN && !at->device_address && !is_literal(at) &&
                     lt_host_try_read(at->sample, at->item->begin, sizeof at->sample);
}

static void report(const struct lt_construct *construct, const struct lt_unmapped_pointer *pointer,
                   enum lt_certainty certainty, const char *consequence) {
  char verb[64] = "points";
  if (pointer->device_address)
    snprintf(verb, sizeof verb, "holds, at byte %zu, a pointer", pointer->offset);
  lt_finding_report(LT_FINDING_FORGOTTEN_MAP, certainty,
                    lt_variable_of_item(construct, pointer->item),
                    "%s to host memory that is not mapped, %s", verb, consequence);
}

static bool was_written(const struct lt_unmapped_pointer *pointer) {
  char now[sizeof pointer->sample];
  return pointer->has_sample && lt_host_try_read(now, pointer->item->begin, sizeof now) &&
         memcmp(now, pointer->sample, sizeof now) != 0;
}

static bool has_only_literals(const struct lt_unmapped_pointers *pointers) {
  for (size_t i = 0; i < pointers->count; i++)
    if (!is_literal(&pointers->list[i]))
      return false;
  return true;
}

/* A literal is only a possible mistake, unless it alone can explain a fault, because it may point
 * to memory that the device can use. The CPU device's own memory looks the same as the host's, and
 * so does memory that another library has pinned. */
void lt_pointers_after_kernel(const struct lt_construct *construct, lt_status failure,
                              struct lt_unmapped_pointers *pointers) {
  if (failure && (construct->device->shares_host_memory || !failure->is_bad_access))
    return;
  if (failure) {
    find(construct, false, pointers);
    if (has_only_literals(pointers))
      find(construct, true, pointers);
  }
  for (const struct lt_unmapped_pointer *at = pointers->list; at < pointers->list + pointers->count;
       at++)
    if (failure)
      report(construct, at, is_literal(at) && pointers->count > 1 ? LT_POSSIBLE : LT_CERTAIN,
             "and the kernel has faulted");
    else if (at->use == LT_POINTER_USED || was_written(at))
      report(construct, at, is_literal(at) ? LT_POSSIBLE : LT_CERTAIN, "and the kernel uses it");
    else if (at->use == LT_POINTER_USE_UNKNOWN && !at->device_address && !is_literal(at))
      report(construct, at, LT_POSSIBLE, "which this device can reach but others cannot");
}
