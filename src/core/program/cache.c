#include "core/program/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/array.h"
#include "base/files.h"
#include "base/settings.h"

#define DEFAULT_LIMIT (512 * LT_MIB)
enum { POLL_NS = 20 * 1000 * 1000, MOST_POLLS = 6000 };

/* An entry is its contents and then this. */
struct seal {
  char format[16]; /* with its version */
  struct lt_digest key, contents;
};

static struct seal seal_for(const struct lt_cache_slot *slot, const void *bytes, size_t size) {
  return (struct seal){"lighter cache 1", slot->key, lt_sha256(bytes, size)};
}

/* Entries are code that will be run, so nobody else may have been able to write them. */
static bool is_private(int file) {
  struct stat status;
  return !fstat(file, &status) && status.st_uid == geteuid() &&
         !(status.st_mode & (S_IWGRP | S_IWOTH));
}

static int open_folder(void) {
  struct lt_compile_settings settings = lt_compile_settings();
  struct lt_path base = settings.cache_home && settings.cache_home[0] == '/'
                            ? lt_path("%s", settings.cache_home)
                            : lt_path("%s/.cache", settings.home ? settings.home : ".");
  if (base.text[0] != '/') {
    lt_log(LT_LOG_INFO, "compiled code is not kept, since HOME names no folder");
    return -1;
  }
  struct lt_path path = lt_path("%s/lighter", base.text);
  for (char *slash = path.text; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = '\0';
    mkdir(path.text, 0700);
  }
  mkdir(path.text, 0700);
  int folder = open(path.text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) {
    lt_log(LT_LOG_INFO, "compiled code is not kept: %s: %s", path.text, strerror(errno));
  } else if (!is_private(folder)) {
    lt_log(LT_LOG_WARN, "compiled code is not kept, since another user can write to %s", path.text);
    close(folder);
    folder = -1;
  }
  return folder;
}

static void *read_entry(const struct lt_cache_slot *slot, size_t *out_size) {
  int file = openat(slot->folder, slot->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (file < 0)
    return NULL;
  size_t size = 0;
  char *bytes = is_private(file) ? lt_file_read_open(file, &size) : NULL;
  futimens(file, NULL);
  close(file);
  if (bytes && size >= sizeof(struct seal)) {
    size -= sizeof(struct seal);
    struct seal seal = seal_for(slot, bytes, size);
    if (!memcmp(bytes + size, &seal, sizeof seal)) {
      *out_size = size;
      return bytes;
    }
  }
  free(bytes);
  return NULL;
}

/* Each key has its own byte of one file. The kernel lets go if the holder dies. */
static bool set_lock(const struct lt_cache_slot *slot, short type) {
  uint32_t place;
  memcpy(&place, slot->key.bytes, sizeof place);
  struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = place / 2, .l_len = 1};
  return !fcntl(slot->lock, F_OFD_SETLK, &range);
}

/* Going on without the lock only repeats work, so a holder that is stuck, or a file system that has
 * no locks, stops nobody. */
static void take_turn(struct lt_cache_slot *slot) {
  slot->lock = openat(slot->folder, "lock", O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
  for (unsigned polls = 0; slot->lock >= 0 && polls < MOST_POLLS; polls++) {
    if (set_lock(slot, F_WRLCK) || (errno != EAGAIN && errno != EACCES))
      return;
    nanosleep(&(struct timespec){.tv_nsec = POLL_NS}, NULL);
  }
}

void *lt_cache_open(struct lt_digest key, struct lt_cache_slot *slot, size_t *size) {
  *slot = (struct lt_cache_slot){.key = key, .folder = -1, .lock = -1};
  slot->limit = lt_setting_or(lt_compile_settings().cache_limit, DEFAULT_LIMIT);
  if (slot->limit > 0)
    slot->folder = open_folder();
  if (slot->folder < 0)
    return NULL;
  for (size_t i = 0; i < sizeof key.bytes; i++)
    snprintf(slot->name + 2 * i, 3, "%02x", key.bytes[i]);
  void *entry = read_entry(slot, size);
  if (entry)
    return entry;
  take_turn(slot);
  return read_entry(slot, size);
}

struct item {
  int64_t used_ns;
  uint64_t size;
  char name[96];
};

static int newest_first(const void *left, const void *right) {
  int64_t a = ((const struct item *)left)->used_ns, b = ((const struct item *)right)->used_ns;
  return (a < b) - (a > b);
}

/* Entries, and the halves that killed processes left; nothing else that the user put there. */
static struct item *list_items(const struct lt_cache_slot *slot, size_t *count) {
  int again = openat(slot->folder, ".", O_RDONLY | O_CLOEXEC);
  DIR *folder = again < 0 ? NULL : fdopendir(again);
  struct item *items = NULL;
  for (struct dirent *entry; folder && (entry = readdir(folder));) {
    struct stat status;
    const char *name = entry->d_name;
    if (strspn(name, "0123456789abcdef") != sizeof slot->name - 1 ||
        strlen(name) >= sizeof items->name ||
        fstatat(slot->folder, name, &status, AT_SYMLINK_NOFOLLOW))
      continue;
    struct item *grown = lt_make_room(items, *count, sizeof *items);
    if (!grown)
      break;
    items = grown;
    items[*count].used_ns = status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec;
    items[*count].size = (uint64_t)status.st_size;
    memcpy(items[(*count)++].name, name, strlen(name) + 1);
  }
  if (folder)
    closedir(folder);
  else if (again >= 0)
    close(again);
  return items;
}

static void make_room(const struct lt_cache_slot *slot, uint64_t needed) {
  size_t count = 0;
  struct item *items = list_items(slot, &count);
  if (items)
    qsort(items, count, sizeof *items, newest_first);
  for (size_t i = 0; items && i < count; i++) {
    needed += items[i].size;
    if (needed > slot->limit)
      unlinkat(slot->folder, items[i].name, 0);
  }
  free(items);
}

/* There is no fsync, because the seal shows up an entry that a crash left incomplete. */
void lt_cache_store(const struct lt_cache_slot *slot, const void *bytes, size_t size) {
  if (slot->folder < 0 || size + sizeof(struct seal) > slot->limit)
    return;
  make_room(slot, size + sizeof(struct seal));
  struct lt_path part = lt_path("%s.%d", slot->name, gettid());
  unlinkat(slot->folder, part.text, 0); /* in a container, a killed run had the same number */
  int file = openat(slot->folder, part.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  struct seal seal = seal_for(slot, bytes, size);
  bool written = file >= 0 && lt_file_write_open(file, bytes, size) &&
                 lt_file_write_open(file, &seal, sizeof seal);
  if (file >= 0 && !close(file) && written &&
      !renameat(slot->folder, part.text, slot->folder, slot->name))
    return;
  lt_log(LT_LOG_INFO, "compiled code is not kept: %s", strerror(errno));
  if (file >= 0)
    unlinkat(slot->folder, part.text, 0);
}

void lt_cache_close(struct lt_cache_slot *slot) {
  if (slot->lock >= 0) {
    set_lock(slot, F_UNLCK); /* a child forked meanwhile would otherwise keep it */
    close(slot->lock);
  }
  if (slot->folder >= 0)
    close(slot->folder);
}
