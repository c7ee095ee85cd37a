/* Intercepts libc's calls on paths and descriptors. Nothing is on disk: an open entry is a file in
 * memory. */
#undef _FORTIFY_SOURCE
#include "tree.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* The file for a device or a folder is empty space. Its length, this plus the entry's index, says
 * what it stands for, however the descriptor is duplicated or closed. */
#define MARK (((off_t)1 << 48) + 0x4B464400)

static atomic_bool has_marked_files;

void *next_definition(const char *name, void *_Atomic *cache) {
  if (!*cache)
    *cache = dlsym(RTLD_NEXT, name);
  if (!*cache)
    stop("libc has no %s", name);
  return *cache;
}

const struct entry *tree_entry_of(int file) {
  struct stat status;
  if (!has_marked_files || file < 0 || NEXT(fstat)(file, &status) != 0 || status.st_size < MARK)
    return NULL;
  const struct entry *entry = tree_entries();
  for (off_t index = status.st_size - MARK; index && entry->path; index--)
    entry++;
  return entry->path ? entry : NULL;
}

/* Returns what follows `folder` in `path`, or null if the path is not that folder or inside it. */
static const char *within(const char *path, const char *folder) {
  while (*folder && *path == *folder)
    path++, folder++;
  return !*folder && (!*path || *path == '/') ? path : NULL;
}

/* Appends the names in `path`, dropping "." and following "..". */
static void walk(char full[static PATH_MAX], const char *path) {
  /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): strspn stops at the end. */
  for (size_t length; *(path += strspn(path, "/")); path += length) {
    length = strcspn(path, "/");
    char *last = strrchr(full, '/');
    size_t used = strlen(full);
    if (length > 2 || strspn(path, ".") != length)
      snprintf(full + used, PATH_MAX - used, "/%.*s", (int)length, path);
    else if (length == 2 && last)
      *last = '\0';
  }
}

bool tree_claims(int directory, const char *path, const struct entry **entry) {
  if (!path)
    return false;
  const struct entry *base = *path == '/' ? NULL : tree_entry_of(directory);
  const char *linked = within(path, "/sys/class/kfd"), *root = "/sys/devices/virtual/kfd";
  if (!base && !linked && !within(path, root) && !within(path, "/dev/kfd") &&
      !within(path, "/dev/dri"))
    return false;
  char full[PATH_MAX] = "";
  walk(full, base ? base->path : linked ? root : "");
  walk(full, linked ? linked : path);
  add_to_counter(KFD_DOUBLE_PROBES, NULL, 1);
  for (*entry = tree_entries(); (*entry)->path; ++*entry)
    if (strcmp((*entry)->path, full) == 0)
      return true;
  *entry = NULL;
  errno = ENOENT;
  return true;
}

static int failure(int error) {
  errno = error;
  return -1;
}

static bool is_kfd(const struct entry *entry) { return S_ISCHR(entry->mode) && !entry->gpu; }

int tree_open(const struct entry *entry_or_null, int flags) {
  const struct entry *entry = entry_or_null;
  if (!entry)
    return failure(ENOENT);
  add_to_counter(KFD_DOUBLE_OPENS, NULL, is_kfd(entry));
  if (flags & O_DIRECTORY && !S_ISDIR(entry->mode))
    return failure(ENOTDIR);
  if (entry->error)
    return failure(entry->error);
  if ((flags & O_ACCMODE) != O_RDONLY && !S_ISCHR(entry->mode))
    return failure(S_ISDIR(entry->mode) ? EISDIR : EACCES);
  int file = memfd_create("kfd-double", flags & O_CLOEXEC ? MFD_CLOEXEC : 0);
  if (file < 0)
    return -1;
  if (!entry->text)
    has_marked_files = true;
  if (entry->text ? pwrite(file, entry->text, strlen(entry->text), 0) < 0
                  : ftruncate(file, MARK + (entry - tree_entries())) != 0)
    stop("cannot make a file for %s: %m", entry->path);
  if (is_kfd(entry))
    driver_open();
  return file;
}

static int open_at(int directory, const char *path, int flags, va_list rest) {
  const struct entry *entry;
  if (tree_claims(directory, path, &entry))
    return tree_open(entry, flags);
  bool creates = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
  return NEXT(openat)(directory, path, flags, creates ? va_arg(rest, mode_t) : 0);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved. */

EXPORT int openat(int directory, const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  int file = open_at(directory, path, flags, rest);
  va_end(rest);
  return file;
}

EXPORT int open(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  int file = open_at(AT_FDCWD, path, flags, rest);
  va_end(rest);
  return file;
}

EXPORT FILE *fopen(const char *path, const char *mode) {
  const struct entry *entry;
  if (!tree_claims(AT_FDCWD, path, &entry))
    return NEXT(fopen)(path, mode);
  int file = tree_open(entry, (*mode == 'r' && !strchr(mode, '+') ? O_RDONLY : O_RDWR) |
                                  (strchr(mode, 'e') ? O_CLOEXEC : 0));
  return file < 0 ? NULL : fdopen(file, mode);
}

static int check_access(const struct entry *entry, int wanted) {
  if (!entry)
    return failure(ENOENT);
  if (wanted != F_OK && entry->error)
    return failure(entry->error);
  bool is_refused =
      (wanted & W_OK && !S_ISCHR(entry->mode)) || (wanted & X_OK && !S_ISDIR(entry->mode));
  return is_refused ? failure(EACCES) : 0;
}

EXPORT int faccessat(int directory, const char *path, int wanted, int flags) {
  const struct entry *entry;
  return tree_claims(directory, path, &entry) ? check_access(entry, wanted)
                                              : NEXT(faccessat)(directory, path, wanted, flags);
}

EXPORT int access(const char *path, int wanted) {
  const struct entry *entry;
  return tree_claims(AT_FDCWD, path, &entry) ? check_access(entry, wanted)
                                             : NEXT(access)(path, wanted);
}

EXPORT int euidaccess(const char *path, int wanted) {
  const struct entry *entry;
  return tree_claims(AT_FDCWD, path, &entry) ? check_access(entry, wanted)
                                             : NEXT(euidaccess)(path, wanted);
}

static int describe(const struct entry *entry, struct stat *out) {
  enum { DRM_MAJOR = 226, KFD_MAJOR = 235 };
  if (!entry)
    return failure(ENOENT);
  *out = (struct stat){.st_ino = (ino_t)(entry - tree_entries() + 1),
                       .st_mode = entry->mode,
                       .st_nlink = 1,
                       .st_size = entry->text ? PAGE : 0,
                       .st_blksize = PAGE};
  if (S_ISCHR(entry->mode))
    out->st_rdev = entry->gpu ? makedev(DRM_MAJOR, FIRST_RENDER_MINOR + entry->gpu->index)
                              : makedev(KFD_MAJOR, 0);
  return 0;
}

EXPORT int fstatat(int directory, const char *path, struct stat *out, int flags) {
  const struct entry *entry;
  return tree_claims(directory, path, &entry) ? describe(entry, out)
                                              : NEXT(fstatat)(directory, path, out, flags);
}

EXPORT int stat(const char *path, struct stat *out) { return fstatat(AT_FDCWD, path, out, 0); }

EXPORT int lstat(const char *path, struct stat *out) {
  return fstatat(AT_FDCWD, path, out, AT_SYMLINK_NOFOLLOW);
}

EXPORT int fstat(int file, struct stat *out) {
  const struct entry *entry = tree_entry_of(file);
  return entry ? describe(entry, out) : NEXT(fstat)(file, out);
}

EXPORT int statx(int directory, const char *path, int flags, unsigned mask, struct statx *out) {
  const struct entry *entry;
  struct stat status;
  if (!tree_claims(directory, path, &entry))
    return NEXT(statx)(directory, path, flags, mask, out);
  if (describe(entry, &status) != 0)
    return -1;
  *out = (struct statx){.stx_mask = STATX_BASIC_STATS,
                        .stx_ino = status.st_ino,
                        .stx_mode = (uint16_t)status.st_mode,
                        .stx_nlink = 1,
                        .stx_size = (uint64_t)status.st_size,
                        .stx_blksize = PAGE,
                        .stx_rdev_major = major(status.st_rdev),
                        .stx_rdev_minor = minor(status.st_rdev)};
  return 0;
}

EXPORT int ioctl(int file, unsigned long request, ...) {
  va_list rest;
  va_start(rest, request);
  void *arguments = va_arg(rest, void *);
  va_end(rest);
  /* Type 'T' is what libc asks of any file: whether it is a terminal, say. */
  const struct entry *entry = _IOC_TYPE(request) == 'T' ? NULL : tree_entry_of(file);
  if (!entry || !S_ISCHR(entry->mode))
    return NEXT(ioctl)(file, request, arguments);
  int error = driver_ioctl(file, request, arguments);
  return error ? failure(error) : 0;
}

EXPORT void *mmap(void *address, size_t size, int protection, int flags, int file, off_t offset) {
  const struct entry *entry = flags & MAP_SHARED ? tree_entry_of(file) : NULL;
  if (!entry || !entry->gpu)
    return NEXT(mmap)(address, size, protection, flags, file, offset);
  flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (flags & MAP_FIXED);
  void *mapped = NEXT(mmap)(address, size, protection, flags, -1, 0);
  if (mapped != MAP_FAILED && protection != PROT_NONE) {
    pthread_mutex_lock(&driver_lock);
    memory_expose((uint64_t)offset, mapped);
    pthread_mutex_unlock(&driver_lock);
  }
  return mapped;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* Programs that were built against a libc older than 2.33 call these. */
EXPORT int __xstat(int version, const char *path, struct stat *out) {
  (void)version;
  return stat(path, out);
}

EXPORT int __lxstat(int version, const char *path, struct stat *out) {
  (void)version;
  return lstat(path, out);
}

ALSO_NAMED(open64, open);
ALSO_NAMED(__open_2, open);
ALSO_NAMED(__open64_2, open);
ALSO_NAMED(openat64, openat);
ALSO_NAMED(__openat_2, openat);
ALSO_NAMED(__openat64_2, openat);
ALSO_NAMED(fopen64, fopen);
ALSO_NAMED(eaccess, euidaccess);
ALSO_NAMED(stat64, stat);
ALSO_NAMED(lstat64, lstat);
ALSO_NAMED(fstat64, fstat);
ALSO_NAMED(fstatat64, fstatat);
ALSO_NAMED(__xstat64, __xstat);
ALSO_NAMED(__lxstat64, __lxstat);
ALSO_NAMED(mmap64, mmap);
