/* Opens a library safely. If trust.h would refuse a file of that name on the loader's search path,
 * this searches in the loader's order itself, and skips such files. Otherwise it leaves the search
 * to dlopen. */
#include "base/library.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/trust.h"

/* A driver has its own threads and exit handlers, so it must never be unloaded. */
enum { FLAGS = RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE };

/* Returns the folders that the loader searches for Lighter: run paths, LD_LIBRARY_PATH and the
 * system's. Those in the loader's cache, which root controls, are not included. The caller frees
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
 * whenever the variable was not set. So relative paths are common. */
static bool may_find_untrusted(const Dl_serinfo *folders, const char *soname) {
  const Dl_serpath *list = folders->dls_serpath;
  for (unsigned i = 0; i < folders->dls_cnt; i++) {
    struct lt_path path = lt_path("%s/%s", list[i].dls_name, soname);
    if (!access(path.text, F_OK) && (path.text[0] != '/' || lt_file_is_open_to_all(path.text)))
      return true;
  }
  return false;
}

struct search {
  const char *soname;
  void *library;
  lt_status first_failure;
};

static void try_file(struct search *search, const char *path) {
  if (search->library || access(path, F_OK))
    return;
  lt_status error = lt_trust_check(path);
  search->library = error ? NULL : dlopen(path, FLAGS);
  if (!error && !search->library)
    error = lt_fail(LT_ERR_NOT_FOUND, "%s", dlerror());
  if (!search->first_failure)
    search->first_failure = error;
}

/* The table that ldconfig makes from ld.so.conf. Its names are offsets from the header. */
#define CACHE_MAGIC "glibc-ld.so.cache1.1"
struct cache_header {
  char magic[sizeof CACHE_MAGIC - 1];
  uint32_t count, others[6];
};
struct cache_entry {
  uint32_t flags, soname, path, unused;
  uint64_t needed_features; /* of the processor */
};

static void try_loaders_cache(struct search *search) {
  char *bytes;
  size_t size;
  if (search->library || lt_file_read("/etc/ld.so.cache", &bytes, &size))
    return;
  /* Before glibc 2.32, a table in an older format comes first. */
  const char *table = memmem(bytes, size, CACHE_MAGIC, strlen(CACHE_MAGIC));
  size = table ? size - (size_t)(table - bytes) : 0;
  struct cache_header header = {0};
  if (size >= sizeof header)
    memcpy(&header, table, sizeof header);
  struct cache_entry entry;
  for (size_t i = 0, at = sizeof header; i < header.count && at + sizeof entry <= size;
       i++, at += sizeof entry) {
    memcpy(&entry, table + at, sizeof entry);
    if (!entry.needed_features && entry.soname < size && entry.path < size &&
        !strcmp(table + entry.soname, search->soname))
      try_file(search, table + entry.path);
  }
  free(bytes);
}

/* Recognises /lib, /lib64 and /lib/x86_64-linux-gnu or the like, and the same under /usr. */
static bool is_system_folder(const char *folder) {
  const char *rest = strncmp(folder, "/usr/", 5) ? folder : folder + 4;
  return !strcmp(rest, "/lib") || !strcmp(rest, "/lib64") ||
         (!strncmp(rest, "/lib/", 5) && !strchr(rest + 5, '/') && strstr(rest, "-linux-"));
}

/* The loader consults its cache just before the system's folders, which end its list. */
static lt_status open_trusted(const Dl_serinfo *folders, const char *soname, void **out) {
  const Dl_serpath *list = folders->dls_serpath;
  unsigned named = folders->dls_cnt;
  while (named && is_system_folder(list[named - 1].dls_name))
    named--;
  /* The program may have the library already. */
  struct search search = {soname, dlopen(soname, FLAGS | RTLD_NOLOAD), NULL};
  for (unsigned i = 0; i <= folders->dls_cnt; i++) {
    if (i == named)
      try_loaders_cache(&search);
    if (i < folders->dls_cnt)
      try_file(&search, lt_path("%s/%s", list[i].dls_name, soname).text);
  }
  *out = search.library;
  return search.first_failure;
}

lt_status lt_library_open(const char *soname, void **out) {
  Dl_serinfo *folders = list_folders();
  if (!folders)
    return &lt_no_host_memory;
  void *library = NULL;
  lt_status error = NULL;
  if (may_find_untrusted(folders, soname)) {
    error = open_trusted(folders, soname, &library);
  } else {
    library = dlopen(soname, FLAGS);
    error = library ? NULL : lt_fail(LT_ERR_NOT_FOUND, "%s", dlerror());
  }
  free(folders);
  if (!library)
    return error ? error : lt_fail(LT_ERR_NOT_FOUND, "%s was not found", soname);
  *out = library;
  return NULL;
}
