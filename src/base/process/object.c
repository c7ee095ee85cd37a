/* Describes a loaded object from its ELF program headers. */
#include "base/process/object.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"

static struct lt_range range_of(const struct dl_phdr_info *loaded, const ElfW(Phdr) * segment) {
  uintptr_t begin = loaded->dlpi_addr + segment->p_vaddr;
  return (struct lt_range){begin, begin + segment->p_memsz};
}

static struct lt_object describe(const struct dl_phdr_info *loaded) {
  const ElfW(Phdr) *first = loaded->dlpi_phdr, *end = first + loaded->dlpi_phnum;
  struct lt_object object = {.is_shared = *loaded->dlpi_name, .base = loaded->dlpi_addr};
  for (const ElfW(Phdr) *segment = first; segment < end; segment++)
    if (segment->p_type == PT_GNU_RELRO)
      object.relro = range_of(loaded, segment);
    else if (segment->p_type == PT_DYNAMIC)
      object.dynamic = (ElfW(Dyn) *)range_of(loaded, segment).begin;

  struct lt_range memory = {UINTPTR_MAX, 0};
  uintptr_t first_writable = UINTPTR_MAX;
  for (const ElfW(Phdr) *segment = first; segment < end; segment++) {
    if (segment->p_type != PT_LOAD)
      continue;
    struct lt_range range = range_of(loaded, segment);
    memory = (struct lt_range){lt_min(memory.begin, range.begin), lt_max(memory.end, range.end)};
    if (lt_range_covers(&object.relro, range.begin, range.begin + 1))
      range.begin = object.relro.end;
    if (segment->p_flags & PF_W && range.begin < range.end)
      first_writable = lt_min(first_writable, range.begin);
  }
  object.memory = memory;
  object.constants = (struct lt_range){memory.begin, lt_min(first_writable, memory.end)};
  return object;
}

static uint64_t identity_of(const struct dl_phdr_info *loaded) {
  return lt_text_hash(loaded->dlpi_name) ^ loaded->dlpi_addr;
}

struct search {
  uintptr_t address;
  struct lt_object found;
};

static int match_address(struct dl_phdr_info *loaded, size_t size, void *data) {
  (void)size;
  struct search *search = data;
  struct lt_object object = describe(loaded);
  if (!lt_range_covers(&object.memory, search->address, search->address + 1))
    return 0;
  object.identity = identity_of(loaded);
  search->found = object;
  return 1;
}

struct lt_object lt_object_at(const void *address) {
  struct search search = {.address = (uintptr_t)address};
  dl_iterate_phdr(match_address, &search);
  return search.found;
}

bool lt_object_remains(const void *address, uint64_t identity) {
  Dl_info unused; /* dladdr waits for another thread's dlclose, which dl_iterate_phdr does not */
  return dladdr(address, &unused) && lt_object_at(address).identity == identity;
}

struct visitor {
  const char *prefix;
  void (*visit)(const struct lt_object *, void *);
  void *data;
};

static int match_name(struct dl_phdr_info *loaded, size_t size, void *data) {
  (void)size;
  const struct visitor *visitor = data;
  if (!strncmp(basename(loaded->dlpi_name), visitor->prefix, strlen(visitor->prefix))) {
    struct lt_object object = describe(loaded);
    object.identity = identity_of(loaded);
    visitor->visit(&object, visitor->data);
  }
  return 0;
}

void lt_object_visit_named(const char *prefix, void (*visit)(const struct lt_object *, void *),
                           void *data) {
  dl_iterate_phdr(match_name, &(struct visitor){prefix, visit, data});
}

static ElfW(Dyn) * find_tag(const struct lt_object *object, ElfW(Sxword) tag) {
  for (ElfW(Dyn) *entry = object->dynamic; entry && entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == tag)
      return entry;
  return NULL;
}

/* Writes a word of the object's data, even if the loader has since made that read-only. */
static bool overwrite(const struct lt_object *object, uintptr_t *word, uintptr_t value) {
  uintptr_t address = (uintptr_t)word;
  if (address < object->constants.end && !lt_range_covers(&object->relro, address, address + 1))
    return false;
  uintptr_t page_mask = -(uintptr_t)sysconf(_SC_PAGESIZE), page = address & page_mask;
  bool is_protected =
      page >= (object->relro.begin & page_mask) && page < (object->relro.end & page_mask);
  if (is_protected && mprotect((void *)page, 1, PROT_READ | PROT_WRITE) != 0)
    return false;
  *word = value;
  if (is_protected)
    mprotect((void *)page, 1, PROT_READ);
  return true;
}

static void do_nothing(void) {}

/* Sets the length of the list to 0, and points DT_FINI at an empty function. The loader reads both
 * only when it runs the destructors. */
struct lt_destructors lt_object_take_destructors(const struct lt_object *object) {
  struct lt_destructors taken = {0};
  ElfW(Dyn) *fini = find_tag(object, DT_FINI);
  uintptr_t empty = (uintptr_t)do_nothing - object->base, offset = fini ? fini->d_un.d_ptr : empty;
  if (offset != empty && overwrite(object, &fini->d_un.d_ptr, empty))
    taken.fini = (void (*)(void))(object->base + offset);
  ElfW(Dyn) *list = find_tag(object, DT_FINI_ARRAY), *size = find_tag(object, DT_FINI_ARRAYSZ);
  size_t count = list && size ? size->d_un.d_val / sizeof(void *) : 0;
  if (!count || !overwrite(object, &size->d_un.d_val, 0))
    return taken;
  taken.functions = (void (*const *)(void))(object->base + list->d_un.d_ptr);
  taken.count = count;
  return taken;
}

void lt_object_replace_first_destructor(const struct lt_object *object, void (*function)(void),
                                        void (**replaced)(void)) {
  ElfW(Dyn) *list = find_tag(object, DT_FINI_ARRAY), *size = find_tag(object, DT_FINI_ARRAYSZ);
  if (!list || !size || !size->d_un.d_val)
    return;
  uintptr_t *last = (uintptr_t *)(object->base + list->d_un.d_ptr + size->d_un.d_val) - 1;
  *replaced = (void (*)(void))(*last);
  overwrite(object, last, (uintptr_t)function);
}

/* The loader relocates these addresses, unless the dynamic section is read-only. */
static const void *find_table(const struct lt_object *object, ElfW(Sxword) tag) {
  const ElfW(Dyn) *entry = find_tag(object, tag);
  uintptr_t address = entry ? entry->d_un.d_ptr : 0;
  return (const void *)(address && address < object->base ? address + object->base : address);
}

const char *lt_object_dependency(const struct lt_object *object, const char *prefix) {
  const char *names = find_table(object, DT_STRTAB);
  for (const ElfW(Dyn) *entry = object->dynamic; names && entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == DT_NEEDED && !strncmp(names + entry->d_un.d_val, prefix, strlen(prefix)))
      return names + entry->d_un.d_val;
  return NULL;
}

/* An executable that is not position-independent has a stub for each function whose address it
 * takes, and dlsym returns that. */
static bool is_stub(const void *address) {
  Dl_info unused;
  const ElfW(Sym) *symbol = NULL;
  return !lt_object_at(address).is_shared &&
         dladdr1(address, &unused, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
         symbol->st_shndx == SHN_UNDEF;
}

/* Looks in a loaded file and its dependencies, or with a null path in the global scope. Unlike
 * RTLD_DEFAULT, this does not keep what it finds from being unloaded. */
static const void *find_from(const char *path, const char *name) {
  void *handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
  if (!handle)
    return NULL;
  const void *address = dlsym(handle, name);
  dlclose(handle);
  return address;
}

static const void *find_past_stub(const char *name) {
  void *program = dlopen(NULL, RTLD_LAZY);
  struct link_map *loaded = NULL;
  const void *address = NULL;
  dlinfo(program, RTLD_DI_LINKMAP, (void *)&loaded);
  while (!address && loaded && (loaded = loaded->l_next))
    address = find_from(loaded->l_name, name);
  dlclose(program);
  return address;
}

const void *lt_object_resolve(const struct lt_object *object, const char *name) {
  const void *address = find_from(NULL, name);
  Dl_info info;
  if (address)
    return is_stub(address) ? find_past_stub(name) : address;
  return object->is_shared && dladdr((void *)object->memory.begin, &info)
             ? find_from(info.dli_fname, name)
             : NULL;
}

static bool fills_offset_table(const ElfW(Rela) * relocation) {
  uint32_t type = ELF64_R_TYPE(relocation->r_info);
#if defined(__x86_64__)
  return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT;
#else
  return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT;
#endif
}

static void redirect_in(const struct lt_object *object, ElfW(Sxword) table_tag,
                        ElfW(Sxword) size_tag, const char *name, void (*function)(void)) {
  const ElfW(Rela) *table = find_table(object, table_tag);
  const ElfW(Sym) *symbols = find_table(object, DT_SYMTAB);
  const char *names = find_table(object, DT_STRTAB);
  const ElfW(Dyn) *size = find_tag(object, size_tag);
  for (size_t i = 0; table && symbols && names && size && i < size->d_un.d_val / sizeof *table; i++)
    if (fills_offset_table(&table[i]) &&
        !strcmp(names + symbols[ELF64_R_SYM(table[i].r_info)].st_name, name))
      overwrite(object, (uintptr_t *)(object->base + table[i].r_offset), (uintptr_t)function);
}

void lt_object_redirect_calls(const struct lt_object *object, const char *name,
                              void (*function)(void)) {
  redirect_in(object, DT_JMPREL, DT_PLTRELSZ, name, function);
  redirect_in(object, DT_RELA, DT_RELASZ, name, function); /* for code built with -fno-plt */
}
