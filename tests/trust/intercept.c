/* Implements intercept.h by rewriting the import tables of Lighter's libraries. Unlike preloading,
 * that affects no other library, and leaves a sanitizer's allocator in charge. */
#include "trust/intercept_internal.h"

#include <glob.h>
#include <link.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void replace(void *slot, const char *name, const struct wrapper *list) {
  while (list->name && strcmp(list->name, name) != 0)
    list++;
  if (!list->name)
    return;
  uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
  if (mprotect((void *)((uintptr_t)slot & -page), page, PROT_READ | PROT_WRITE) != 0)
    abort();
  memcpy(slot, (const void *)&list->function, sizeof list->function);
}

static uintptr_t dynamic_value(const struct dl_phdr_info *library, ElfW(Sxword) tag) {
  const ElfW(Phdr) *segment = library->dlpi_phdr;
  while (segment->p_type != PT_DYNAMIC)
    segment++;
  const ElfW(Dyn) *entry = (const ElfW(Dyn) *)(library->dlpi_addr + segment->p_vaddr);
  while (entry->d_tag != DT_NULL && entry->d_tag != tag)
    entry++;
  return entry->d_un.d_val;
}

static void rewrite(const struct dl_phdr_info *library, ElfW(Sxword) table, ElfW(Sxword) size) {
  const ElfW(Sym) *symbols = (const ElfW(Sym) *)dynamic_value(library, DT_SYMTAB);
  const char *names = (const char *)dynamic_value(library, DT_STRTAB);
  const ElfW(Rela) *relocations = (const ElfW(Rela) *)dynamic_value(library, table);
  for (size_t i = 0; i < dynamic_value(library, size) / sizeof *relocations; i++) {
    void *slot = (void *)(library->dlpi_addr + relocations[i].r_offset);
    const char *name = names + symbols[ELF64_R_SYM(relocations[i].r_info)].st_name;
    replace(slot, name, host_wrappers);
    replace(slot, name, driver_wrappers);
  }
}

static int rewrite_if_ours(struct dl_phdr_info *library, size_t size, void *unused) {
  (void)size, (void)unused;
  if (strstr(library->dlpi_name, "/liblighter.so") ||
      strstr(library->dlpi_name, "/libLLVMOffload.so")) {
    rewrite(library, DT_JMPREL, DT_PLTRELSZ);
    rewrite(library, DT_RELA, DT_RELASZ);
  }
  return 0;
}

void intercept_start(void) {
  dl_iterate_phdr(rewrite_if_ours, NULL);
  find_error_allocator();
}

static _Atomic(enum fault_kind) armed_kind;
static atomic_bool is_armed, persists;
static _Atomic int64_t calls_left;
static _Atomic uint64_t host_calls;
static _Atomic(const char *) failed_call;

void intercept_arm(struct fault fault) {
  is_armed = false;
  failed_call = NULL;
  armed_kind = fault.kind;
  persists = fault.persists;
  calls_left = (int64_t)fault.nth;
  is_armed = fault.nth != 0;
}

static bool is_due(const char *call) {
  int64_t left = is_armed ? --calls_left : 1;
  if (left > 0 || (left < 0 && !persists))
    return false;
  atomic_compare_exchange_strong(&failed_call, &(const char *){NULL}, call);
  return true;
}

bool host_call_fails(const char *call) {
  atomic_fetch_add_explicit(&host_calls, 1, memory_order_relaxed);
  return armed_kind == FAULT_HOST && is_due(call);
}

bool driver_call_fails(const char *call, bool *is_full) {
  *is_full = armed_kind == FAULT_DRIVER_FULL;
  return armed_kind != FAULT_HOST && is_due(call);
}

const char *intercept_failed_call(void) { return failed_call; }
uint64_t intercept_host_calls(void) { return host_calls; }

#define RESOURCE_NAME(name, words) words,
const char *const resource_names[RESOURCE_KINDS] = {RESOURCES(RESOURCE_NAME)};
static _Atomic int64_t held[RESOURCE_KINDS];

void count_resource(enum resource what, int64_t change) {
  atomic_fetch_add_explicit(&held[what], change, memory_order_relaxed);
}

/* Counts the files that match `pattern`; with `start`, only those whose contents begin with it. */
static size_t count_files(const char *pattern, const char *start) {
  glob_t found;
  if (glob(pattern, GLOB_NOSORT, NULL, &found) != 0)
    abort();
  size_t count = start ? 0 : found.gl_pathc;
  for (size_t i = 0; start && i < found.gl_pathc; i++) {
    char line[64];
    FILE *file = fopen(found.gl_pathv[i], "r");
    if (!file)
      continue;
    count += fgets(line, sizeof line, file) && !strncmp(line, start, strlen(start));
    fclose(file);
  }
  globfree(&found);
  return count;
}

static int count_library(struct dl_phdr_info *library, size_t size, void *count) {
  (void)library, (void)size;
  ++*(int64_t *)count;
  return 0;
}

struct resource_counts intercept_count_resources(size_t queue_threads) {
  while (count_files("/proc/self/task/*/comm", "lighter-queue") > queue_threads)
    sched_yield();
  struct resource_counts now;
  for (int i = 0; i < RESOURCE_KINDS; i++)
    now.of[i] = held[i];
  now.of[HELD_THREADS] = (int64_t)count_files("/proc/self/task/*/comm", "lighter-");
  now.of[HELD_FILES] = (int64_t)count_files("/proc/self/fd/*", NULL);
  dl_iterate_phdr(count_library, &now.of[HELD_IMAGES]);
  return now;
}
