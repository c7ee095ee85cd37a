/* Keeps the cache as a folder with one file for each entry, named by its key. An entry is written
 * under a temporary name and then renamed, and ends with checksums. Its modification time records
 * its last use. */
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
enum { POLL_NS = 20 * 1000 * 1000, MAX_POLLS = 6000 };

/* An entry's file holds its contents and then this trailer. */
struct trailer {
  char format[16]; /* with its version */
  struct lt_digest key, contents;
};

static struct trailer trailer_for(const struct lt_cache_slot *slot, const void *bytes,
                                  size_t size) {
  return (struct trailer){"lighter cache 1", slot->key, lt_sha256(bytes, size)};
}

/* Entries are code that will be run, so no other user may have been able to write them. */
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
  if (bytes && size >= sizeof(struct trailer)) {
    size -= sizeof(struct trailer);
    struct trailer trailer = trailer_for(slot, bytes, size);
    if (!memcmp(bytes + size, &trailer, sizeof trailer)) {
      *out_size = size;
      return bytes;
    }
  }
  free(bytes);
  return NULL;
}

/* Each key locks its own byte of one lock file. The kernel releases the lock if its holder dies. */
static bool set_lock(const struct lt_cache_slot *slot, short type) {
  uint32_t hash;
  memcpy(&hash, slot->key.bytes, sizeof hash);
  struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = hash / 2, .l_len = 1};
  return !fcntl(slot->lock, F_OFD_SETLK, &range);
}

/* Going on without the lock only repeats work. So this gives up if the holder seems stuck, or if
 * the file system has no locks. */
static void lock_entry(struct lt_cache_slot *slot) {
  slot->lock = openat(slot->folder, "lock", O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
  for (unsigned polls = 0; slot->lock >= 0 && polls < MAX_POLLS; polls++) {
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
  lock_entry(slot);
  return read_entry(slot, size);
}

struct cache_file {
  int64_t used_ns;
  uint64_t size;
  char name[96];
};

static int newest_first(const void *left, const void *right) {
  int64_t a = ((const struct cache_file *)left)->used_ns,
          b = ((const struct cache_file *)right)->used_ns;
  return (a < b) - (a > b);
}

/* Lists the entries and the temporary files that killed processes left, but no other file that the
 * user put in the folder. The caller frees the list. */
static struct cache_file *list_files(const struct lt_cache_slot *slot, size_t *count) {
  int again = openat(slot->folder, ".", O_RDONLY | O_CLOEXEC);
  DIR *folder = again < 0 ? NULL : fdopendir(again);
  struct cache_file *files = NULL;
  for (struct dirent *entry; folder && (entry = readdir(folder));) {
    struct stat status;
    const char *name = entry->d_name;
    if (strspn(name, "0123456789abcdef") != sizeof slot->name - 1 ||
        strlen(name) >= sizeof files->name ||
        fstatat(slot->folder, name, &status, AT_SYMLINK_NOFOLLOW))
      continue;
    struct cache_file *grown = lt_array_grow(files, *count, sizeof *files);
    if (!grown)
      break;
    files = grown;
    files[*count].used_ns = status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec;
    files[*count].size = (uint64_t)status.st_size;
    memcpy(files[(*count)++].name, name, strlen(name) + 1);
  }
  if (folder)
    closedir(folder);
  else if (again >= 0)
    close(again);
  return files;
}

/* Removes the least recently used files until `needed` more bytes fit within the limit. */
static void evict(const struct lt_cache_slot *slot, uint64_t needed) {
  size_t count = 0;
  struct cache_file *files = list_files(slot, &count);
  if (files)
    qsort(files, count, sizeof *files, newest_first);
  for (size_t i = 0; files && i < count; i++) {
    needed += files[i].size;
    if (needed > slot->limit)
      unlinkat(slot->folder, files[i].name, 0);
  }
  free(files);
}

/* There is no fsync, because the trailer reveals an entry that a crash left incomplete. */
void lt_cache_store(const struct lt_cache_slot *slot, const void *bytes, size_t size) {
  if (slot->folder < 0 || size + sizeof(struct trailer) > slot->limit)
    return;
  evict(slot, size + sizeof(struct trailer));
  struct lt_path temporary = lt_path("%s.%d", slot->name, gettid());
  /* In a container, a run that was killed may have had the same thread id. */
  unlinkat(slot->folder, temporary.text, 0);
  int file = openat(slot->folder, temporary.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  struct trailer trailer = trailer_for(slot, bytes, size);
  bool written = file >= 0 && lt_file_write_open(file, bytes, size) &&
                 lt_file_write_open(file, &trailer, sizeof trailer);
  if (file >= 0 && !close(file) && written &&
      !renameat(slot->folder, temporary.text, slot->folder, slot->name))
    return;
  lt_log(LT_LOG_INFO, "compiled code is not kept: %s", strerror(errno));
  if (file >= 0)
    unlinkat(slot->folder, temporary.text, 0);
}

void lt_cache_close(struct lt_cache_slot *slot) {
  if (slot->lock >= 0) {
    set_lock(slot, F_UNLCK); /* a child forked meanwhile would otherwise keep the lock */
    close(slot->lock);
  }
  if (slot->folder >= 0)
    close(slot->folder);
}
