/* Keeps the check's buffers in a range map, and writes and compares their guards. */
#include "diagnostics/check/buffers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/settings.h"
#include "diagnostics/check/findings.h"
#include "diagnostics/common/statistics.h"

enum { MAX_GUARD = 16 << 10 };

static struct lt_fork_lock lock;
static struct lt_range_map buffers;

void lt_check_lock(void) { lt_fork_lock_acquire(&lock); }
void lt_check_unlock(void) { lt_fork_lock_release(&lock); }

size_t lt_buffer_guard_size(size_t size) {
  return lt_settings()->check ? lt_align_up(lt_min(size, MAX_GUARD), LT_ALIGNMENT) : 0;
}

bool lt_host_try_read(void *to, const void *from, size_t size) {
  ssize_t got = process_vm_readv(getpid(), &(struct iovec){to, size}, 1,
                                 &(struct iovec){(void *)from, size}, 1, 0);
  if (got >= 0 || errno == EFAULT)
    return got == (ssize_t)size;
  memcpy(to, from, size); /* a sandbox forbids process_vm_readv */
  return true;
}

bool lt_buffer_read(const struct lt_buffer *buffer, size_t offset, void *to, size_t size) {
  const void *from = (const void *)(buffer->range.begin + offset);
  return !lt_copy_now(&(struct lt_copy){to, NULL, from, buffer->device, size});
}

/* Makes the pattern for the guard at `address`. It depends on the address, so that a copy from one
 * guard to another shows. Read as floats or doubles, it holds small numbers, so that adding to it
 * shows too. */
static void make_pattern(uintptr_t address, unsigned char *bytes, size_t size) {
  uint64_t seed = lt_hash_bytes(&address, sizeof address);
  size_t done = lt_min(size, sizeof seed);
  for (size_t i = 0; i < done; i++)
    bytes[i] = (address + i) % 4 == 3 ? 0x3e : (seed >> 8 * i & 0x3f) | 0x81;
  for (; done < size; done *= 2)
    memcpy(bytes + done, bytes, lt_min(done, size - done));
}

static void write_guard(const struct lt_buffer *buffer, uintptr_t address) {
  static unsigned char pattern[MAX_GUARD];
  make_pattern(address, pattern, buffer->guard);
  lt_copy_now(&(struct lt_copy){(void *)address, buffer->device, pattern, NULL, buffer->guard});
}

void lt_buffer_add(struct lt_buffer *buffer) {
  struct lt_range *range = &buffer->range;
  buffer->generation = lt_fork_generation();
  write_guard(buffer, range->begin - buffer->guard);
  write_guard(buffer, range->end);
  buffer->is_in_table = range->begin < range->end &&
                        !lt_range_map_overlap(&buffers, range->begin, range->end) &&
                        !lt_range_map_insert(&buffers, range);
}

void lt_buffer_remove(struct lt_buffer *buffer) {
  if (buffer->is_in_table)
    lt_range_map_remove(&buffers, &buffer->range);
  buffer->is_in_table = false;
}

static struct lt_buffer *buffer_of(struct lt_range *range) {
  return range ? LT_CONTAINER(range, struct lt_buffer, range) : NULL;
}

struct lt_buffer *lt_buffer_at(uintptr_t address) {
  struct lt_range *range = lt_range_map_floor(&buffers, address);
  return range && address <= range->end ? buffer_of(range) : NULL;
}

struct lt_buffer *lt_buffer_from(uintptr_t address) {
  return buffer_of(lt_range_map_from(&buffers, address));
}

/* Returns how far from the buffer one of its guards has been overwritten, or 0, and restores it. */
static size_t measure_overrun(const struct lt_buffer *buffer, bool is_before) {
  static unsigned char pattern[MAX_GUARD], found[MAX_GUARD];
  size_t reach = buffer->guard, offset = is_before ? -reach : lt_buffer_size(buffer);
  make_pattern(buffer->range.begin + offset, pattern, reach);
  if (!lt_buffer_read(buffer, offset, found, reach) || !memcmp(found, pattern, reach))
    return 0;
  for (;; reach--) {
    size_t at = is_before ? buffer->guard - reach : reach - 1;
    if (found[at] != pattern[at])
      break;
  }
  write_guard(buffer, buffer->range.begin + offset);
  return reach;
}

void lt_buffer_check_guards(const struct lt_buffer *buffer, struct lt_variable variable,
                            const char *kernel) {
  size_t before = measure_overrun(buffer, true), after = measure_overrun(buffer, false);
  if (!before && !after)
    return;
  struct lt_text text = {0};
  if (before)
    lt_text_add(&text, "%zu%s bytes before its start%s", before,
                before == buffer->guard ? " or more" : "", after ? " and " : "");
  if (after)
    lt_text_add(&text, "%zu%s bytes past its end", after, after == buffer->guard ? " or more" : "");
  if (kernel)
    lt_text_add(&text, ", by the kernel %s", kernel);
  lt_finding_report(LT_FINDING_OVERRUN, LT_CERTAIN, variable,
                    "has %zu bytes, but was written up to %s", lt_buffer_size(buffer),
                    lt_text_get(&text));
  lt_text_free(&text);
}
