/* Fuzzes the compile cache, by putting the input where an entry belongs. XDG_CACHE_HOME must be
 * set. */
#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "core/program/cache.h"
#include "fuzz/fuzz.h"

static void write_entry(const struct lt_cache_slot *slot, const uint8_t *data, size_t size) {
  unlinkat(slot->folder, slot->name, 0);
  int file = openat(slot->folder, slot->name, O_WRONLY | O_CREAT, 0600);
  FUZZ_ASSERT(file >= 0 && lt_file_write_open(file, data, size) && !close(file));
}

/* Returns whether the entry is found. If so, it must be the first *found_size bytes of the input.
 */
static bool finds(const uint8_t *data, size_t size, size_t *found_size) {
  struct lt_cache_slot slot;
  void *entry = lt_cache_open((struct lt_digest){0}, &slot, found_size);
  lt_cache_close(&slot);
  FUZZ_ASSERT(!entry || (*found_size <= size && !memcmp(entry, data, *found_size)));
  bool found = entry;
  free(entry);
  return found;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static struct lt_cache_slot slot;
  size_t found_size = 0;
  if (!slot.limit) {
    free(lt_cache_open((struct lt_digest){0}, &slot, &found_size));
    FUZZ_ASSERT(getenv("XDG_CACHE_HOME") && slot.folder >= 0);
    close(slot.lock); /* or later lookups would wait for this lock */
  }
  write_entry(&slot, data, size);
  FUZZ_ASSERT(!finds(data, size, &found_size) || found_size < size);

  /* Whatever was there is replaced. */
  lt_cache_store(&slot, data, size);
  FUZZ_ASSERT(finds(data, size, &found_size) && found_size == size);
  return 0;
}
