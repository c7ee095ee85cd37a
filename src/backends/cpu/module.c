/* Loads CPU images, which are shared objects, and finds their symbols. Each load goes through a
 * file of its own, so it gets its own globals. */
#include "backends/cpu/internal.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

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
  LT_TRY(lt_cpu_keep_destructors(image));
  struct module *module = malloc(sizeof *module);
  lt_status error = module ? lt_cpu_open_image(image, &module->handle, &file) : &lt_no_host_memory;
  if (!module || error) {
    free(module);
    return error;
  }
  module->file = -1;
  if (file >= 0)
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

uintptr_t lt_cpu_load_address(void *module) {
  struct link_map *loaded = NULL;
  dlinfo(((struct module *)module)->handle, RTLD_DI_LINKMAP, (void *)&loaded);
  return loaded ? loaded->l_addr : 0;
}

/* Uses the image's own symbol table, since dlsym would also find what its libraries define. */
static lt_status locate(struct module *module, const struct lt_symbols *symbols, const char *name,
                        bool is_function, void **address, size_t *size) {
  static const struct lt_error absent = {.code = LT_ERR_NOT_FOUND, .text = "no such symbol"};
  const struct lt_image_symbol *symbol = lt_symbols_find(symbols, name);
  if (!symbol || symbol->is_function != is_function)
    return &absent;
  *address = (void *)(lt_cpu_load_address(module) + symbol->value);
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
