/* Describes a loaded object from its ELF program headers. */
#include "omp/common/object.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static struct lt_range range_of(const struct dl_phdr_info *loaded, const ElfW(Phdr) * segment) {
  uintptr_t begin = loaded->dlpi_addr + segment->p_vaddr;
  return (struct lt_range){begin, begin + segment->p_memsz};
}

static struct omp_object describe(const struct dl_phdr_info *loaded) {
  const ElfW(Phdr) *first = loaded->dlpi_phdr, *end = first + loaded->dlpi_phnum;
  struct lt_range memory = {UINTPTR_MAX, 0}, relro = {0};
  for (const ElfW(Phdr) *segment = first; segment < end; segment++)
    if (segment->p_type == PT_GNU_RELRO) /* writable only until it has been relocated */
      relro = range_of(loaded, segment);

  uintptr_t first_writable = UINTPTR_MAX;
  for (const ElfW(Phdr) *segment = first; segment < end; segment++) {
    if (segment->p_type != PT_LOAD)
      continue;
    struct lt_range range = range_of(loaded, segment);
    memory = (struct lt_range){lt_min(memory.begin, range.begin), lt_max(memory.end, range.end)};
    if (lt_range_covers(&relro, range.begin, range.begin + 1))
      range.begin = relro.end;
    if (segment->p_flags & PF_W && range.begin < range.end)
      first_writable = lt_min(first_writable, range.begin);
  }
  return (struct omp_object){.memory = memory,
                             .constants = {memory.begin, lt_min(first_writable, memory.end)}};
}

struct search {
  uintptr_t address;
  struct omp_object found;
};

static int match(struct dl_phdr_info *loaded, size_t size, void *data) {
  (void)size;
  struct search *search = data;
  struct omp_object object = describe(loaded);
  if (!lt_range_covers(&object.memory, search->address, search->address + 1))
    return 0;
  object.identity = lt_text_hash(loaded->dlpi_name) ^ loaded->dlpi_addr;
  object.is_shared = *loaded->dlpi_name;
  search->found = object;
  return 1;
}

struct omp_object lt_omp_object_at(const void *address) {
  struct search search = {.address = (uintptr_t)address};
  dl_iterate_phdr(match, &search);
  return search.found;
}

/* Returns N if the object needs libomptarget.so.N.1, or else 0. */
static unsigned llvm_version_of(const struct dl_phdr_info *loaded) {
  static const char prefix[] = "libomptarget.so.";
  const ElfW(Dyn) *dynamic = NULL;
  for (size_t i = 0; i < loaded->dlpi_phnum; i++)
    if (loaded->dlpi_phdr[i].p_type == PT_DYNAMIC)
      dynamic = (const ElfW(Dyn) *)range_of(loaded, &loaded->dlpi_phdr[i]).begin;
  uintptr_t strings = 0;
  for (const ElfW(Dyn) *tag = dynamic; tag && tag->d_tag != DT_NULL; tag++)
    if (tag->d_tag == DT_STRTAB)
      strings = tag->d_un.d_ptr;
  if (strings < loaded->dlpi_addr) /* the loader does not relocate a read-only dynamic section */
    strings += loaded->dlpi_addr;
  for (const ElfW(Dyn) *tag = dynamic; tag && tag->d_tag != DT_NULL; tag++) {
    const char *name = (const char *)(strings + tag->d_un.d_val);
    if (tag->d_tag == DT_NEEDED && !strncmp(name, prefix, sizeof prefix - 1))
      return (unsigned)strtoul(name + sizeof prefix - 1, NULL, 10);
  }
  return 0;
}

struct version_search {
  uintptr_t address;
  unsigned version;
};

static int match_version(struct dl_phdr_info *loaded, size_t size, void *data) {
  (void)size;
  struct version_search *search = data;
  struct lt_range memory = describe(loaded).memory;
  unsigned version = llvm_version_of(loaded);
  bool is_match = version && lt_range_covers(&memory, search->address, search->address + 1);
  if (is_match || !search->version)
    search->version = version;
  return is_match;
}

unsigned lt_omp_object_llvm_version(const void *address) {
  struct version_search search = {.address = (uintptr_t)address};
  dl_iterate_phdr(match_version, &search);
  return search.version;
}

bool lt_omp_object_remains(const void *address, uint64_t identity) {
  Dl_info unused; /* dladdr waits for another thread's dlclose, which dl_iterate_phdr does not */
  return dladdr(address, &unused) && lt_omp_object_at(address).identity == identity;
}
