/* Puts the input where an entry of the compile cache belongs. XDG_CACHE_HOME has to be set. */
#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "core/program/cache.h"
#include "fuzz/fuzz.h"

static void write_entry(const struct lt_cache_slot *slot, const uint8_t *data, size_t size) {
  unlinkat(slot->folder, slot->name, 0);
  int file = openat(slot->folder, slot->name, O_WRONLY | O_CREAT, 0600);
  PROMISE(file >= 0 && lt_file_write_open(file, data, size) && !close(file));
}

/* Whether the entry is found. If so, it has to be the start of the input, of `*found_size`. */
static bool finds(const uint8_t *data, size_t size, size_t *found_size) {
  struct lt_cache_slot slot;
  void *entry = lt_cache_open((struct lt_digest){0}, &slot, found_size);
  lt_cache_close(&slot);
  PROMISE(!entry || (*found_size <= size && !memcmp(entry, data, *found_size)));
  bool found = entry;
  free(entry);
  return found;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static struct lt_cache_slot slot;
  size_t found_size = 0;
  if (!slot.limit) {
    free(lt_cache_open((struct lt_digest){0}, &slot, &found_size));
    PROMISE(getenv("XDG_CACHE_HOME") && slot.folder >= 0);
    close(slot.lock); /* or the others would wait for it */
  }
  write_entry(&slot, data, size);
  PROMISE(!finds(data, size, &found_size) || found_size < size);

  /* Whatever was there is replaced. */
  lt_cache_store(&slot, data, size);
  PROMISE(finds(data, size, &found_size) && found_size == size);
  return 0;
}
