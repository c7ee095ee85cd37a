/* Intercepts libc's calls that list a folder. A simulated folder gets a real DIR, so that only the
 * functions that read it need to know the difference. */
#include "tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved. */

EXPORT DIR *fdopendir(int file) {
  const struct entry *entry = tree_entry_of(file);
  if (!entry || !S_ISDIR(entry->mode))
    return NEXT(fdopendir)(file);
  /* libc checks what the descriptor is only now, so it can be lent a real folder for a moment. */
  int kept = dup(file), root = open("/", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  DIR *folder = kept >= 0 && root >= 0 && dup2(root, file) >= 0 ? NEXT(fdopendir)(file) : NULL;
  if (!folder || dup3(kept, file, O_CLOEXEC) < 0)
    stop("cannot list %s: %m", entry->path);
  close(kept);
  close(root);
  return folder;
}

EXPORT DIR *opendir(const char *path) {
  const struct entry *entry;
  if (!tree_claims(AT_FDCWD, path, &entry))
    return NEXT(opendir)(path);
  int file = tree_open(entry, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  return file < 0 ? NULL : fdopendir(file);
}

static const char *name_within(const struct entry *folder, const struct entry *entry) {
  const char *slash = strrchr(entry->path, '/');
  size_t length = (size_t)(slash - entry->path);
  return strncmp(entry->path, folder->path, length) == 0 && !folder->path[length] ? slash + 1
                                                                                  : NULL;
}

/* The descriptor's offset is the place in the listing, so rewinddir needs no help. Names come in
 * reverse, since sysfs promises no order either. */
EXPORT struct dirent *readdir(DIR *folder) {
  static _Thread_local struct dirent result;
  int file = dirfd(folder);
  const struct entry *parent = tree_entry_of(file);
  if (file < 0 || !parent)
    return NEXT(readdir)(folder);
  off_t place = lseek(file, 1, SEEK_CUR), seen = 2;
  const struct entry *entry = parent;
  const char *name = place == 1 ? "." : "..";
  if (place > seen) {
    while (entry->path)
      entry++;
    while (seen < place && --entry > parent)
      seen += (name = name_within(parent, entry)) != NULL;
    if (seen < place)
      return NULL;
  }
  result = (struct dirent){.d_ino = (ino_t)(entry - tree_entries() + 1),
                           .d_off = place,
                           .d_reclen = sizeof result,
                           .d_type = IFTODT(entry->mode)};
  snprintf(result.d_name, sizeof result.d_name, "%s", name);
  return &result;
}

EXPORT int scandir(const char *path, struct dirent ***out, int (*keep)(const struct dirent *),
                   int (*compare)(const struct dirent **, const struct dirent **)) {
  const struct entry *entry;
  if (!tree_claims(AT_FDCWD, path, &entry))
    return NEXT(scandir)(path, out, keep, compare);
  DIR *folder = opendir(path);
  if (!folder)
    return -1;
  struct dirent **list = NULL;
  size_t count = 0;
  for (const struct dirent *item; (item = readdir(folder));)
    if (!keep || keep(item)) {
      list = (struct dirent **)checked(realloc((void *)list, (count + 1) * sizeof(void *)));
      list[count++] = memcpy(checked(malloc(sizeof *item)), item, sizeof *item);
    }
  closedir(folder);
  if (compare && count)
    qsort((void *)list, count, sizeof(void *), (int (*)(const void *, const void *))compare);
  *out = list;
  return (int)count;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

ALSO_NAMED(readdir64, readdir);
ALSO_NAMED(scandir64, scandir);
