/* Opens the diagnostics library on demand, and tells it when the process exits. */
#include "core/diagnostics.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/process/loader.h"
#include "base/settings.h"

#define LIBRARY "liblighter-diagnostics.so"

const struct lt_diagnostics *_Atomic lt_diagnostics;

static atomic_bool is_exiting;

__attribute__((destructor)) static void note_exit(void) {
  is_exiting = true;
  if (lt_diagnostics)
    lt_diagnostics->exiting();
}

/* Opens the library by its path, because only the copy from the same build agrees on the layout of
 * the core's structs. The loader expands $ORIGIN to liblighter's folder, whatever the working
 * directory has become. */
static const struct lt_diagnostics *open_library(void) {
  lt_loader_will_use();
  void *library = dlopen("$ORIGIN/" LIBRARY, RTLD_NOW | RTLD_LOCAL);
  Dl_info self;
  if (!library && dladdr((const void *)&is_exiting, &self) && self.dli_fname[0] == '/') {
    char path[PATH_MAX]; /* if a sanitizer intercepts dlopen, $ORIGIN is its folder */
    snprintf(path, sizeof path, "%.*s/" LIBRARY,
             (int)(strrchr(self.dli_fname, '/') - self.dli_fname), self.dli_fname);
    library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  }
  void *entry = library ? dlsym(library, "lt_diagnostics_open") : NULL;
  if (entry)
    return ((const struct lt_diagnostics *(*)(void))entry)();
  lt_log(LT_LOG_ERROR, "nothing is profiled, traced or checked: %s", dlerror());
  return NULL;
}

/* Threads that race here each open the library. This is not an lt_once, because a waiting thread
 * could be holding the loader's lock, which dlopen needs. */
void lt_diagnostics_start(void) {
  static atomic_bool has_started;
  if (has_started)
    return;
  const struct lt_settings *settings = lt_settings();
  const struct lt_diagnostics *hooks =
      settings->profile || settings->trace || settings->check ? open_library() : NULL;
  if (hooks)
    lt_diagnostics = hooks;
  if (hooks && is_exiting)
    hooks->exiting();
  has_started = true;
}
