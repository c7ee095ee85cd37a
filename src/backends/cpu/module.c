/* Loads CPU images, which are shared objects, and finds their symbols. Each load goes through a
 * memory file of its own, so it gets its own globals and leaves nothing on disk. */
#include "backends/cpu/internal.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"

#ifndef MFD_EXEC
#define MFD_EXEC 0x10u /* Linux 6.3 */
#endif

static lt_status write_to_memory_file(const struct lt_image *image, int *out) {
  int file = memfd_create("lighter-image", MFD_CLOEXEC | MFD_EXEC);
  if (file < 0 && errno == EINVAL)
    file = memfd_create("lighter-image", MFD_CLOEXEC);
  if (file < 0)
    return lt_fail(LT_ERR_HOST_IO, "memfd_create: %s", strerror(errno));
  if (!lt_file_write_open(file, image->bytes, image->size)) {
    lt_status error = lt_fail(LT_ERR_HOST_IO, "writing it to a memory file: %s", strerror(errno));
    close(file);
    return error;
  }
  *out = file;
  return NULL;
}

enum { PATH_SIZE = 256 };

/* dlopen returns an earlier object that was loaded by the same path, and descriptors are reused. To
 * be unique, the path encodes a serial number in binary, with "./" for 1 and "/" for 0. It names
 * the process by number, since to a debugger "self" is the debugger. */
static lt_status make_path(int file, char path[PATH_SIZE]) {
  static _Atomic uint64_t loads;
  char process[24] = {0};
  if (readlink("/proc/self", process, sizeof process - 1) < 0)
    return lt_fail(LT_ERR_HOST_IO, "loading from memory needs /proc: %s", strerror(errno));
  char *end = path + sprintf(path, "/proc/%s/fd/", process);
  for (uint64_t serial = atomic_fetch_add(&loads, 1); serial; serial /= 2)
    end = stpcpy(end, serial % 2 ? "./" : "/");
  sprintf(end, "%d", file);
  return NULL;
}

static lt_status open_file(int file, void **out) {
  char path[PATH_SIZE];
  LT_TRY(make_path(file, path));
  void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (handle) {
    *out = handle;
    return NULL;
  }
  const char *why = dlerror();
  if (!strncmp(why, path, strlen(path))) /* the path would mean nothing to the user */
    why += strlen(path) + strspn(why + strlen(path), ": ");
  /* dlerror has no code, only this text. */ bool unresolved =
      strstr(why, "undefined symbol") || strstr(why, "cannot open shared object");
  return lt_fail(unresolved ? LT_ERR_LINK_FAILURE : LT_ERR_INVALID_BINARY, "%s", why);
}

/* A debugger or profiler finds an image's symbols only while its file is open. Descriptors are
 * scarce, so only so many stay open. */
enum { MAX_OPEN_FILES = 32 };
static atomic_int open_files;

struct module {
  void *handle;
  int file; /* or -1 */
  struct stat identity;
};

static void keep_or_close(struct module *module, int file) {
  bool has_room = atomic_fetch_add(&open_files, 1) < MAX_OPEN_FILES;
  module->file = has_room && fstat(file, &module->identity) == 0 ? file : -1;
  if (module->file < 0) {
    close(file);
    open_files--;
  }
}

lt_status lt_cpu_load(void *context, const struct lt_image *image, void **loaded) {
  (void)context;
  int file = -1;
  LT_TRY(lt_cpu_guard_thread_locals(image));
  LT_TRY(write_to_memory_file(image, &file));
  struct module *module = malloc(sizeof *module);
  lt_status error = module ? open_file(file, &module->handle) : &lt_no_host_memory;
  if (!module || error) {
    free(module);
    close(file);
    return error;
  }
  keep_or_close(module, file);
  *loaded = module;
  return NULL;
}

void lt_cpu_unload(void *context, void *loaded) {
  (void)context;
  struct module *module = loaded;
  lt_cpu_forget_thread_locals(); /* before another load can take the module's number */
  dlclose(module->handle);
  lt_cpu_forget_thread_locals(); /* what its destructors looked up */
  if (module->file >= 0) {
    /* A program that closes every descriptor may since have got this number for its own file. */
    struct stat now;
    if (fstat(module->file, &now) == 0 && now.st_dev == module->identity.st_dev &&
        now.st_ino == module->identity.st_ino)
      close(module->file);
    open_files--;
  }
  free(module);
}

/* Uses the image's own symbol table, since dlsym would also find what its libraries define. */
static lt_status locate(const struct module *module, const struct lt_symbols *symbols,
                        const char *name, bool is_function, void **address, size_t *size) {
  static const struct lt_error absent = {.code = LT_ERR_NOT_FOUND, .text = "no such symbol"};
  const struct lt_image_symbol *symbol = lt_symbols_find(symbols, name);
  struct link_map *loaded;
  if (!symbol || symbol->is_function != is_function ||
      dlinfo(module->handle, RTLD_DI_LINKMAP, (void *)&loaded) != 0)
    return &absent;
  *address = (void *)(loaded->l_addr + symbol->value);
  *size = symbol->size;
  return NULL;
}

lt_status lt_cpu_find_kernel(void *context, void *module, const struct lt_symbols *symbols,
                             const char *name, struct lt_kernel_info *kernel) {
  (void)context;
  void *function;
  size_t size;
  LT_TRY(locate(module, symbols, name, true, &function, &size));
  return lt_cpu_describe_kernel(symbols, name, function, kernel);
}

lt_status lt_cpu_find_variable(void *context, void *module, const struct lt_symbols *symbols,
                               const char *name, void **address, size_t *size) {
  (void)context;
  return locate(module, symbols, name, false, address, size);
}
