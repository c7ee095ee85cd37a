/* Keeps the buffers, and which GPUs may reach them. A buffer's handle and its offset in a render
 * node are both its GPU address. */
#include "driver.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { POISON = 0xA5, POISON_BYTES = 2 << 20 };

enum kind {
  VRAM,
  SYSTEM,   /* Allocated through ROCr. */
  PINNED,   /* The application's own. */
  REGISTERS /* Doorbells and the like, which only the host uses here. */
};

struct buffer {
  struct gfx_span span;
  enum kind kind;
  struct gpu *owner;
  uint32_t flags, mapped_gpus;
  bool is_hidden; /* The bytes are the simulator's, at an address that the process does not know. */
};

struct buffers {
  struct buffer *at;
  size_t count, room;
};

bool xnack_enabled;
static struct buffers live;  /* Sorted by address. */
static struct buffers freed; /* Freed, but a running job may still be using them. */
static uint64_t vram_used[MAX_GPUS];

static void insert(struct buffers *list, size_t index, struct buffer buffer) {
  if (list->count == list->room) {
    list->room = 2 * list->room + 64;
    list->at = checked(realloc(list->at, list->room * sizeof buffer));
  }
  memmove(list->at + index + 1, list->at + index, (list->count++ - index) * sizeof buffer);
  list->at[index] = buffer;
}

/* The index of the first buffer that ends after `address`. */
static size_t position(uint64_t address) {
  size_t low = 0, high = live.count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (live.at[middle].span.base + live.at[middle].span.size <= address)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static struct buffer *buffer_at(uint64_t address) {
  size_t i = position(address);
  return i < live.count && live.at[i].span.base <= address ? &live.at[i] : NULL;
}

/* Replaces the pages with private copies of one poisoned file, which cost nothing until written. */
static void poison(unsigned char *bytes, uint64_t size) {
  static int file = -1;
  if (file < 0) {
    file = memfd_create("kfd-double-poison", MFD_CLOEXEC);
    unsigned char page[PAGE];
    memset(page, POISON, sizeof page);
    for (int done = 0; done < POISON_BYTES; done += PAGE)
      if (write(file, page, PAGE) != PAGE)
        stop("cannot make the file of poison: %m");
  }
  for (uint64_t done = 0; done < size; done += POISON_BYTES)
    if (mmap(bytes + done, size - done < POISON_BYTES ? size - done : POISON_BYTES,
             PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, file,
             0) == MAP_FAILED)
      stop("cannot map %" PRIu64 " bytes: %m", size);
}

static void prepare_for_host(const struct buffer *buffer) {
  poison(buffer->span.bytes, buffer->span.size);
  madvise(buffer->span.bytes, buffer->span.size, MADV_DONTFORK);
}

bool memory_host_span(uint64_t address, enum gfx_access access, struct gfx_span *span) {
  FILE *maps = fopen("/proc/self/maps", "re");
  if (!maps)
    stop("cannot read /proc/self/maps: %m");
  uint64_t low = 0, high = 0;
  char *line = NULL, *rest;
  for (size_t room = 0; getline(&line, &room, maps) > 0;) {
    uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
    if (rest[1 + access] == '-') /* In "rwx". */
      continue;
    if (start != high && high > address)
      break;
    low = start == high ? low : start;
    high = end;
  }
  free(line);
  fclose(maps);
  *span = (struct gfx_span){.base = low, .size = high - low, .bytes = (unsigned char *)low};
  return low && low <= address && address < high;
}

/* The kernel takes the pages for writing, so it refuses constants. */
static bool can_pin(uint64_t address, uint64_t size) {
  struct gfx_span span;
  return madvise((void *)address, size, MADV_POPULATE_WRITE) == 0 ||
         (memory_host_span(address, GFX_WRITE, &span) && address + size <= span.base + span.size);
}

static void account(const struct buffer *buffer, int sign) {
  int64_t change = sign * (int64_t)buffer->span.size;
  if (buffer->kind == VRAM) {
    vram_used[buffer->owner->index] += (uint64_t)change;
    add_to_counter(KFD_DOUBLE_LIVE_DEVICE_BYTES, buffer->owner, change);
  } else if (buffer->kind != REGISTERS) {
    add_to_counter(buffer->kind == PINNED ? KFD_DOUBLE_LIVE_PINNED_BYTES
                                          : KFD_DOUBLE_LIVE_HOST_BYTES,
                   NULL, change);
  }
}

static int give_storage(struct buffer *buffer, uint64_t user_address) {
  struct gfx_span *span = &buffer->span;
  if (buffer->flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR) {
    span->bytes = (unsigned char *)user_address;
    /* Pages that ROCr allocated have the same address on the host and on the GPU. */
    buffer->kind = user_address == span->base ? SYSTEM : PINNED;
    if (buffer->kind == SYSTEM)
      prepare_for_host(buffer);
    else if (!can_pin(user_address, span->size))
      return EFAULT;
    return 0;
  }
  if (!(buffer->flags & (KFD_IOC_ALLOC_MEM_FLAGS_VRAM | KFD_IOC_ALLOC_MEM_FLAGS_GTT))) {
    buffer->kind = REGISTERS;
    return 0;
  }
  buffer->kind = buffer->flags & KFD_IOC_ALLOC_MEM_FLAGS_VRAM ? VRAM : SYSTEM;
  if (buffer->kind == VRAM && span->size > buffer->owner->memory - vram_used[buffer->owner->index])
    return ENOMEM;
  span->bytes = mmap(NULL, span->size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (span->bytes == MAP_FAILED)
    return ENOMEM;
  buffer->is_hidden = true;
  poison(span->bytes, span->size);
  return 0;
}

int memory_allocate(struct kfd_ioctl_alloc_memory_of_gpu_args *arguments) {
  uint64_t address = arguments->va_addr, size = (arguments->size + PAGE - 1) / PAGE * PAGE;
  if (!address)
    stop("memory without an address (hsa_amd_vmem_*) is not modelled");
  struct buffer buffer = {.span = {.base = address, .size = size},
                          .owner = gpu_with_id(arguments->gpu_id),
                          .flags = arguments->flags};
  size_t index = position(address);
  if (!buffer.owner || !size || address % PAGE)
    return EINVAL;
  if (index < live.count && live.at[index].span.base < address + size)
    return EADDRINUSE;
  int error = give_storage(&buffer, arguments->mmap_offset);
  if (error)
    return error;
  insert(&live, index, buffer);
  account(&buffer, 1);
  if (buffer.kind == VRAM)
    add_to_counter(KFD_DOUBLE_ALLOCATIONS, buffer.owner, 1);
  if (buffer.kind == PINNED)
    add_to_counter(KFD_DOUBLE_PINS, NULL, 1);
  arguments->handle = address;
  arguments->mmap_offset = buffer.kind == REGISTERS ? 0 : address;
  return 0;
}

void memory_expose(uint64_t offset, void *address) {
  struct buffer *buffer = buffer_at(offset);
  if (!buffer || !buffer->is_hidden || buffer->mapped_gpus || offset != (uint64_t)address)
    stop("only a fresh buffer can be mapped for the host, and only at its GPU address");
  munmap(buffer->span.bytes, buffer->span.size);
  buffer->is_hidden = false;
  buffer->span.bytes = address;
  prepare_for_host(buffer);
}

int memory_free(struct kfd_ioctl_free_memory_of_gpu_args *arguments) {
  struct buffer *buffer = buffer_at(arguments->handle);
  if (!buffer)
    return EINVAL;
  account(buffer, -1);
  if (buffer->is_hidden)
    insert(&freed, freed.count, *buffer);
  memmove(buffer, buffer + 1, (size_t)(live.at + --live.count - buffer) * sizeof *buffer);
  return 0;
}

void memory_collect(void) {
  for (; freed.count; freed.count--)
    munmap(freed.at[freed.count - 1].span.bytes, freed.at[freed.count - 1].span.size);
}

static int set_mapped(uint64_t handle, uint64_t ids, uint32_t count, uint32_t *done, bool mapped) {
  struct buffer *buffer = buffer_at(handle);
  if (!buffer || !count)
    return EINVAL;
  for (; *done < count; ++*done) {
    const struct gpu *gpu = gpu_with_id(((const uint32_t *)ids)[*done]);
    if (!gpu || (buffer->kind == VRAM && gpu != buffer->owner && !are_peers(gpu, buffer->owner)))
      return EINVAL;
    buffer->mapped_gpus &= ~(1U << gpu->index);
    buffer->mapped_gpus |= (uint32_t)mapped << gpu->index;
  }
  return 0;
}

int memory_map(struct kfd_ioctl_map_memory_to_gpu_args *arguments) {
  return set_mapped(arguments->handle, arguments->device_ids_array_ptr, arguments->n_devices,
                    &arguments->n_success, true);
}

int memory_unmap(struct kfd_ioctl_unmap_memory_from_gpu_args *arguments) {
  return set_mapped(arguments->handle, arguments->device_ids_array_ptr, arguments->n_devices,
                    &arguments->n_success, false);
}

int memory_available(struct kfd_ioctl_get_available_memory_args *arguments) {
  const struct gpu *gpu = gpu_with_id(arguments->gpu_id);
  if (!gpu)
    return EINVAL;
  arguments->available = gpu->memory - vram_used[gpu->index];
  return 0;
}

void *memory_of_handle(uint64_t handle) {
  const struct buffer *buffer = buffer_at(handle);
  return buffer ? buffer->span.bytes : NULL;
}

bool memory_is_vram(uint64_t address) {
  const struct buffer *buffer = buffer_at(address);
  return buffer && buffer->kind == VRAM;
}

static bool is_present(const struct buffer *buffer, const struct gpu *gpu) {
  return buffer && buffer->kind != REGISTERS &&
         (buffer->mapped_gpus >> gpu->index & 1 || (xnack_enabled && buffer->kind == SYSTEM));
}

bool memory_translate(const struct gpu *gpu, uint64_t address, enum gfx_access access,
                      struct gfx_span *span) {
  const struct buffer *buffer = buffer_at(address);
  if (!buffer)
    return svm_translate(gpu, address, access, span);
  uint32_t needs = access == GFX_WRITE     ? (uint32_t)KFD_IOC_ALLOC_MEM_FLAGS_WRITABLE
                   : access == GFX_EXECUTE ? KFD_IOC_ALLOC_MEM_FLAGS_EXECUTABLE
                                           : 0;
  *span = buffer->span;
  return is_present(buffer, gpu) && (buffer->flags & needs) == needs;
}

void *memory_reach(struct gpu *gpu, uint64_t address, size_t size, enum gfx_access access) {
  struct gfx_span span;
  if (!memory_translate(gpu, address, access, &span))
    memory_fault(gpu, address, access);
  else if (size > span.base + span.size - address)
    memory_fault(gpu, span.base + span.size, access);
  else
    return span.bytes + (address - span.base);
  return NULL;
}

void memory_fault(struct gpu *gpu, uint64_t address, enum gfx_access access) {
  static const char *const words[] = {"read", "write", "execute"};
  if (gpu->faulted)
    return;
  gpu->faulted = true;
  add_to_counter(KFD_DOUBLE_FAULTS, gpu, 1);
  note("fault device=%d access=%s address=0x%" PRIx64, gpu->index, words[access], address);
  bool present = is_present(buffer_at(address), gpu);
  event_report_fault(&(struct kfd_hsa_memory_exception_data){
      .failure = {.NotPresent = !present,
                  .ReadOnly = present && access == GFX_WRITE,
                  .NoExecute = present && access == GFX_EXECUTE},
      .va = address / PAGE * PAGE,
      .gpu_id = gpu->id});
}

void memory_forget(void) {
  while (live.count)
    memory_free(&(struct kfd_ioctl_free_memory_of_gpu_args){live.at[live.count - 1].span.base});
  memory_collect();
  xnack_enabled = false;
  for (int i = 0; i < machine.gpu_count; i++)
    machine.gpus[i].faulted = false;
}
