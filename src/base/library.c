/* Opens a library safely. If any file on the loader's search path with that name is untrusted, this
 * searches the path itself and skips such files. Otherwise it leaves the search to dlopen. */
#include "base/library.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"

/* A driver has its own threads and exit handlers, so it must never be unloaded. */
enum { FLAGS = RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE };

/* Returns the folders that the loader searches for Lighter: run paths, LD_LIBRARY_PATH and the
 * defaults. Those in the loader's cache, which root controls, are not included. The caller frees
 * the list. */
static Dl_serinfo *list_folders(void) {
  static const char marker;
  Dl_info place;
  Dl_serinfo sizes;
  void *self = NULL;
  if (!dladdr1(&marker, &place, &self, RTLD_DL_LINKMAP) ||
      dlinfo(self, RTLD_DI_SERINFOSIZE, &sizes))
    return NULL;
  Dl_serinfo *folders = malloc(lt_max(sizes.dls_size, sizeof sizes));
  if (folders) {
    *folders = sizes;
    dlinfo(self, RTLD_DI_SERINFO, folders);
  }
  return folders;
}

/* The loader reads an empty entry as ".", and `LD_LIBRARY_PATH=new:$LD_LIBRARY_PATH` leaves one
 * whenever the variable was not set. */
static lt_status check_trusted(const char *folder, const char *path) {
  if (!strcmp(folder, "."))
    return lt_fail(LT_ERR_NOT_FOUND,
                   "%s is passed over because it is in the working directory; if you trust it, put "
                   "that folder's full path in LD_LIBRARY_PATH",
                   path);
  if (lt_file_is_untrusted(path))
    return lt_fail(
        LT_ERR_NOT_FOUND,
        "%s is passed over because other users can change it; run chmod go-w on it and on "
        "its folder",
        path);
  return NULL;
}

static lt_status find_untrusted(const Dl_serinfo *folders, const char *soname) {
  const Dl_serpath *list = folders->dls_serpath;
  for (unsigned i = 0; i < folders->dls_cnt; i++) {
    struct lt_path path = lt_path("%s/%s", list[i].dls_name, soname);
    if (!access(path.text, F_OK))
      LT_TRY(check_trusted(list[i].dls_name, path.text));
  }
  return NULL;
}

static void *open_trusted(const Dl_serinfo *folders, const char *soname) {
  const Dl_serpath *list = folders->dls_serpath;
  void *library = dlopen(soname, FLAGS | RTLD_NOLOAD); /* the program may have it already */
  for (unsigned i = 0; i < folders->dls_cnt && !library; i++) {
    struct lt_path path = lt_path("%s/%s", list[i].dls_name, soname);
    if (!access(path.text, F_OK) && !check_trusted(list[i].dls_name, path.text))
      library = dlopen(path.text, FLAGS);
  }
  return library;
}

lt_status lt_library_open(const char *soname, void **out) {
  Dl_serinfo *folders = list_folders();
  if (!folders)
    return &lt_no_host_memory;
  lt_status untrusted = find_untrusted(folders, soname);
  void *library = untrusted ? open_trusted(folders, soname) : dlopen(soname, FLAGS);
  free(folders);
  if (!library)
    return untrusted ? untrusted : lt_fail(LT_ERR_NOT_FOUND, "%s", dlerror());
  *out = library;
  return NULL;
}
