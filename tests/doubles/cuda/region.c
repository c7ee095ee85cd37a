/* Implements region.h. Device memory gets addresses that the host cannot touch, and its contents
 * are kept elsewhere. */
#include "region.h"

#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Allocations get the alignment that CUDA promises and no more, and a gap of the same size. */
enum { ALIGNMENT = 256 };
static const uint64_t pinned_budget = (uint64_t)8 << 30;

static void *tree;
static region *newest;
static uint64_t serials;
static struct {
  uint64_t start, size, cursor;
} space;

static int compare(const void *left, const void *right) {
  const region *a = left, *b = right;
  if (a->start < b->start)
    return b->start - a->start < a->size ? 0 : -1;
  return a->start - b->start < b->size ? 0 : 1;
}

region *region_find(uint64_t start, uint64_t size) {
  region key = {.start = start, .size = size};
  region **found = (region **)tfind(&key, &tree, compare);
  return found ? *found : NULL;
}

bool is_device_address(uint64_t address) { return address - space.start < space.size; }

static void reserve_space(void) {
  for (uint64_t size = (uint64_t)128 << 30; size >= 1 << 30; size /= 2) {
    void *start = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start != MAP_FAILED) {
      space.start = (uintptr_t)start;
      space.size = size;
      return;
    }
  }
  die("cannot reserve addresses for device memory");
}

/* Uses the whole address space before it reuses an address, so that a stale pointer finds
 * nothing. */
static uint64_t place_on_device(uint64_t size) {
  if (!space.size)
    reserve_space();
  uint64_t padded = round_up(size, ALIGNMENT) + ALIGNMENT;
  for (int laps = 0; laps < 2;) {
    if (space.cursor + padded > space.size) {
      space.cursor = 0;
      laps++;
      continue;
    }
    const region *overlapping = region_find(space.start + space.cursor, padded);
    if (!overlapping) {
      space.cursor += padded;
      return space.start + space.cursor - padded + ALIGNMENT;
    }
    space.cursor = round_up(overlapping->start + overlapping->size, ALIGNMENT) - space.start;
  }
  return 0;
}

static uint64_t place_on_host(uint64_t size) {
  void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return start == MAP_FAILED ? 0 : (uintptr_t)memset(start, POISON, size);
}

static uint64_t budget_left(region_kind kind, cu_context context) {
  if (kind >= REGION_PINNED)
    return pinned_budget - control_count(CUDA_DOUBLE_LIVE_PINNED_BYTES, CUDA_DOUBLE_ALL_DEVICES);
  if (kind == REGION_HEAP)
    return context->limits[LT_CU_LIMIT_MALLOC_HEAP_SIZE] - context->heap_used;
  return context->is.memory - context->memory_used;
}

static void account(const region *changed, int64_t bytes) {
  if (changed->kind >= REGION_PINNED)
    control_add(CUDA_DOUBLE_LIVE_PINNED_BYTES, changed->context, bytes);
  else if (changed->kind == REGION_HEAP)
    changed->context->heap_used += (size_t)bytes;
  else
    changed->context->memory_used += (size_t)bytes;
  if (changed->kind == REGION_DEVICE || changed->kind == REGION_MANAGED)
    control_add(CUDA_DOUBLE_LIVE_DEVICE_BYTES, changed->context, bytes);
}

region *region_create(region_kind kind, cu_context context, size_t size, void *registered) {
  if (size > budget_left(kind, context))
    return NULL;
  uint64_t start = kind == REGION_REGISTERED ? (uintptr_t)registered
                   : kind <= REGION_HEAP     ? place_on_device(size)
                                             : place_on_host(size);
  if (!start)
    return NULL;
  if (region_find(start, size))
    die("memory near %#llx was unmapped while still registered", (cu_address)start);
  region *created = must_allocate(sizeof *created);
  *created = (region){start, size, ++serials, kind, context, .next = newest};
  if (newest)
    newest->previous = created;
  newest = created;
  if (!tsearch(created, &tree, compare))
    die("the host has no room to record an allocation");
  account(created, (int64_t)size);
  return created;
}

void region_destroy(region *freed) {
  account(freed, -(int64_t)freed->size);
  tdelete(freed, &tree, compare);
  *(freed->previous ? &freed->previous->next : &newest) = freed->next;
  if (freed->next)
    freed->next->previous = freed->previous;
  if (freed->kind == REGION_MANAGED || freed->kind == REGION_PINNED)
    munmap((void *)(uintptr_t)freed->start, freed->size);
  free(freed->bytes);
  free(freed);
}

void regions_destroy(cu_context context) {
  for (region *each = newest, *next; each; each = next) {
    next = each->next;
    if (each->context == context)
      region_destroy(each);
  }
}

unsigned char *region_bytes(region *holder, uint64_t address) {
  if (!region_is_on_device(holder))
    return (unsigned char *)(uintptr_t)address;
  /* Allocating the contents at first use keeps it cheap to allocate and free large blocks. */
  if (!holder->bytes)
    holder->bytes = memset(must_resize(NULL, holder->size), POISON, holder->size);
  return holder->bytes + (address - holder->start);
}

bool region_is_visible(const region *holder, cu_context context) {
  return !region_is_on_device(holder) || holder->context == context ||
         (context->peers >> holder->context->ordinal & 1);
}
