/* Gives an image to the dynamic loader, which loads only files that have a path. A memory file has
 * one under /proc. Where that cannot be had, as in a chroot, the image is written to a temporary
 * file that is removed as soon as it is loaded. */
#include "backends/cpu/internal.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/files.h"
#include "base/settings.h"

#ifndef MFD_EXEC
#define MFD_EXEC 0x10u /* Linux 6.3 */
#endif

/* dlopen returns an earlier object that was loaded by the same path, so each path has a serial
 * number in it. */
static uint64_t next_serial(void) {
  static _Atomic uint64_t loads;
  return atomic_fetch_add(&loads, 1);
}

/* Returns the descriptor, or -1 if the file cannot be made or would have no path. The path encodes
 * its serial number in binary, with "./" for 1 and "/" for 0. It names the process by number, since
 * to a debugger "self" is the debugger. */
static int write_memory_file(const struct lt_image *image, struct lt_path *path) {
  char process[24] = {0};
  if (readlink("/proc/self", process, sizeof process - 1) < 0)
    return -1;
  int file = memfd_create("lighter-image", MFD_CLOEXEC | MFD_EXEC);
  if (file < 0 && errno == EINVAL)
    file = memfd_create("lighter-image", MFD_CLOEXEC);
  if (file < 0)
    return -1;
  if (!lt_file_write_open(file, image->bytes, image->size)) {
    close(file);
    return -1;
  }
  char *end = path->text + sprintf(path->text, "/proc/%s/fd/", process);
  for (uint64_t serial = next_serial(); serial; serial /= 2)
    end = stpcpy(end, serial % 2 ? "./" : "/");
  sprintf(end, "%d", file);
  return file;
}

/* Returns an errno value, and leaves no file unless that is 0. */
static int write_in_folder(const struct lt_image *image, const char *folder, struct lt_path *path) {
  *path = lt_path("%s/lighter-image-%" PRIu64 "-XXXXXX", folder, next_serial());
  int file = mkostemp(path->text, O_CLOEXEC), cause = 0;
  if (file < 0)
    return errno;
  struct statvfs mount;
  if (lt_file_is_untrusted(path->text) || (!fstatvfs(file, &mount) && mount.f_flag & ST_NOEXEC))
    cause = EPERM;
  else if (!lt_file_write_open(file, image->bytes, image->size))
    cause = errno;
  close(file);
  if (cause)
    unlink(path->text);
  return cause;
}

static LT_COLD lt_status write_temporary_file(const struct lt_image *image, struct lt_path *path) {
  struct lt_compile_settings settings = lt_compile_settings();
  struct lt_path here = lt_path_above(".", 0);
  const char *folders[] = {settings.temporary_folder, "/dev/shm",    "/tmp",   "/var/tmp", "/run",
                           settings.cache_home,       settings.home, here.text};
  int tmp_cause = 0;
  for (size_t i = 0; i < LT_COUNT(folders); i++) {
    if (!folders[i] || folders[i][0] != '/')
      continue;
    int cause = write_in_folder(image, folders[i], path);
    if (!cause)
      return NULL;
    if (!strcmp(folders[i], "/tmp"))
      tmp_cause = cause;
  }
  return lt_fail(
      LT_ERR_HOST_IO,
      "it cannot be loaded from memory, which needs /proc, and no folder can hold it "
      "(/tmp: %s); set TMPDIR to a writable folder of your own that is not mounted noexec",
      strerror(tmp_cause));
}

static lt_status open_path(const char *path, void **out) {
  void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (handle) {
    *out = handle;
    return NULL;
  }
  const char *why = dlerror();
  if (!strncmp(why, path, strlen(path))) /* the path would mean nothing to the user */
    why += strlen(path) + strspn(why + strlen(path), ": ");
  /* dlerror has no code, only this text. */
  bool unresolved = strstr(why, "undefined symbol") || strstr(why, "cannot open shared object");
  return lt_fail(unresolved ? LT_ERR_LINK_FAILURE : LT_ERR_INVALID_BINARY, "%s", why);
}

lt_status lt_cpu_open_image(const struct lt_image *image, void **handle, int *memory_file) {
  struct lt_path path;
  int file = write_memory_file(image, &path);
  if (file < 0)
    LT_TRY(write_temporary_file(image, &path));
  lt_status error = open_path(path.text, handle);
  if (file < 0)
    unlink(path.text);
  else if (error)
    close(file);
  if (!error)
    *memory_file = file;
  return error;
}
