/* Implements files.h over POSIX calls, including the test of whether other users could have changed
 * a file. */
#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/settings.h"

struct lt_path lt_path(const char *format, ...) {
  struct lt_path path;
  va_list arguments;
  va_start(arguments, format);
  if ((size_t)vsnprintf(path.text, sizeof path.text, format, arguments) >= sizeof path.text)
    path.text[0] = '\0';
  va_end(arguments);
  return path;
}

struct lt_path lt_path_above(const char *path, unsigned levels) {
  struct lt_path real;
  if (!realpath(path, real.text))
    real.text[0] = '\0';
  for (char *slash; levels > 0 && (slash = strrchr(real.text, '/')); levels--)
    *slash = '\0';
  return real;
}

/* A group whose id equals the owner's is taken to be that user's private group, as a umask of 002
 * assumes. */
static bool others_can_write(const struct stat *status, bool trusts_group) {
  bool is_shared = !trusts_group && status->st_gid != 0 && status->st_gid != status->st_uid;
  return status->st_mode & (is_shared ? S_IWOTH | S_IWGRP : S_IWOTH);
}

/* Checks a directory entry and its folder. If the entry is a symbolic link, its own mode means
 * nothing. */
static bool is_exposed_entry(const char *path, bool trusts_group) {
  struct stat entry, folder;
  const char *slash = strrchr(path, '/');
  if (lstat(path, &entry) ||
      stat(lt_path("%.*s.", slash ? (int)(slash + 1 - path) : 0, path).text, &folder))
    return true;
  bool is_protected = folder.st_mode & S_ISVTX && (entry.st_uid == 0 || entry.st_uid == geteuid());
  return (!S_ISLNK(entry.st_mode) && others_can_write(&entry, trusts_group)) ||
         (others_can_write(&folder, trusts_group) && !is_protected);
}

static bool is_exposed(const char *path, bool trusts_group) {
  return is_exposed_entry(path, trusts_group) ||
         is_exposed_entry(lt_path_above(path, 0).text, trusts_group);
}

bool lt_file_is_untrusted(const char *path) { return is_exposed(path, false); }
bool lt_file_is_open_to_all(const char *path) { return is_exposed(path, true); }

bool lt_file_is_runnable(const char *path) {
  struct stat status;
  return !stat(path, &status) && S_ISREG(status.st_mode) && !access(path, X_OK);
}

char *lt_file_read_open(int file, size_t *size) {
  char *bytes = NULL;
  for (size_t used = 0, capacity = 0;;) {
    if (used == capacity) {
      capacity = lt_max(2 * capacity, 64 * LT_KIB);
      char *grown = realloc(bytes, capacity);
      if (!grown)
        break;
      bytes = grown;
    }
    ssize_t count = read(file, bytes + used, capacity - used);
    if (count == 0) {
      bytes[used] = '\0';
      *size = used;
      return bytes;
    }
    if (count > 0)
      used += (size_t)count;
    else if (errno != EINTR)
      break;
  }
  free(bytes);
  return NULL;
}

bool lt_file_write_open(int file, const void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t count = write(file, (const char *)bytes + done, size - done);
    if (count >= 0)
      done += (size_t)count;
    else if (errno != EINTR)
      return false;
  }
  return true;
}

static lt_status close_and_report(int file, bool worked, const char *verb, const char *path) {
  lt_status error =
      worked ? NULL : lt_fail(LT_ERR_HOST_IO, "cannot %s %s: %s", verb, path, strerror(errno));
  if (file >= 0)
    close(file);
  return error;
}

lt_status lt_file_read(const char *path, char **bytes, size_t *size) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  char *contents = file < 0 ? NULL : lt_file_read_open(file, size);
  if (contents)
    *bytes = contents;
  return close_and_report(file, contents, "read", path);
}

lt_status lt_file_write(const char *path, const void *bytes, size_t size) {
  int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  return close_and_report(file, file >= 0 && lt_file_write_open(file, bytes, size), "write", path);
}

lt_status lt_scratch_make(struct lt_path *out) {
  const char *parents[] = {lt_compile_settings().temporary_folder, "/tmp"};
  for (size_t i = 0; i < LT_COUNT(parents); i++) {
    if (!parents[i] || parents[i][0] != '/')
      continue;
    *out = lt_path("%s/lighter-XXXXXX", parents[i]);
    if (!mkdtemp(out->text))
      continue;
    if (!lt_file_is_untrusted(out->text))
      return NULL;
    rmdir(out->text);
    errno = EPERM;
  }
  return lt_fail(LT_ERR_HOST_IO, "cannot make a folder in TMPDIR or /tmp: %s", strerror(errno));
}

void lt_scratch_remove(const char *folder) {
  DIR *entries = opendir(folder);
  if (!entries)
    return;
  for (struct dirent *entry; (entry = readdir(entries));)
    unlink(lt_path("%s/%s", folder, entry->d_name).text);
  closedir(entries);
  rmdir(folder);
}
