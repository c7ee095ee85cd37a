/* Implements shared virtual memory, in which GPUs reach the process's own pages at the host's
 * addresses. Pages never migrate, so a requested location is only remembered. */
#include "driver.h"

#include <errno.h>
#include <stdlib.h>

/* The ranges cover every address, in order. Each ends where the next starts. */
struct range {
  struct range *next;
  uint64_t start;
  uint32_t on_fault, in_place, refused; /* Sets of GPUs. */
  uint32_t flags, preferred, prefetched, granularity;
};

#define UNTOUCHED                                                         \
  {.flags = KFD_IOCTL_SVM_FLAG_HOST_ACCESS | KFD_IOCTL_SVM_FLAG_COHERENT, \
   .preferred = KFD_IOCTL_SVM_LOCATION_UNDEFINED,                         \
   .prefetched = KFD_IOCTL_SVM_LOCATION_UNDEFINED,                        \
   .granularity = 9}

static struct range ranges = UNTOUCHED;

static struct range *range_at(uint64_t address) {
  struct range *range = &ranges;
  while (range->next && range->next->start <= address)
    range = range->next;
  return range;
}

static struct range *split_at(uint64_t address) {
  struct range *range = range_at(address);
  if (range->start == address)
    return range;
  struct range *rest = checked(malloc(sizeof *rest));
  *rest = *range;
  rest->start = address;
  return range->next = rest;
}

static uint32_t access_of(const struct range *range, const struct gpu *gpu) {
  uint32_t bit = 1U << gpu->index;
  if (range->in_place & bit)
    return KFD_IOCTL_SVM_ATTR_ACCESS_IN_PLACE;
  return range->on_fault & bit || (xnack_enabled && !(range->refused & bit))
             ? KFD_IOCTL_SVM_ATTR_ACCESS
             : KFD_IOCTL_SVM_ATTR_NO_ACCESS;
}

static bool is_access(uint32_t type) {
  return type >= KFD_IOCTL_SVM_ATTR_ACCESS && type <= KFD_IOCTL_SVM_ATTR_NO_ACCESS;
}

static void set(struct range *range, struct kfd_ioctl_svm_attribute attribute) {
  uint32_t type = attribute.type, value = attribute.value;
  if (is_access(type)) {
    uint32_t bit = 1U << gpu_with_id(value)->index;
    uint32_t *sets[] = {&range->on_fault, &range->in_place, &range->refused};
    for (uint32_t i = 0; i < COUNT_OF(sets); i++)
      *sets[i] = i == type - KFD_IOCTL_SVM_ATTR_ACCESS ? *sets[i] | bit : *sets[i] & ~bit;
  } else if (type == KFD_IOCTL_SVM_ATTR_PREFERRED_LOC) {
    range->preferred = value;
  } else if (type == KFD_IOCTL_SVM_ATTR_PREFETCH_LOC) {
    range->prefetched = value;
  } else if (type == KFD_IOCTL_SVM_ATTR_GRANULARITY) {
    range->granularity = value;
  } else {
    range->flags =
        type == KFD_IOCTL_SVM_ATTR_SET_FLAGS ? range->flags | value : range->flags & ~value;
  }
}

static uint32_t get(const struct range *range, struct kfd_ioctl_svm_attribute query) {
  const uint32_t answers[] = {[KFD_IOCTL_SVM_ATTR_PREFERRED_LOC] = range->preferred,
                              [KFD_IOCTL_SVM_ATTR_PREFETCH_LOC] = range->prefetched,
                              [KFD_IOCTL_SVM_ATTR_SET_FLAGS] = range->flags,
                              [KFD_IOCTL_SVM_ATTR_CLR_FLAGS] = ~range->flags,
                              [KFD_IOCTL_SVM_ATTR_GRANULARITY] = range->granularity};
  return is_access(query.type) ? access_of(range, gpu_with_id(query.value)) : answers[query.type];
}

/* Returns what the ranges have in common. The answer about access replaces the type. */
static void get_common(const struct range *range, uint64_t end,
                       struct kfd_ioctl_svm_attribute *attribute) {
  uint32_t type = attribute->type, common = get(range, *attribute);
  for (; range && range->start < end; range = range->next) {
    uint32_t own = get(range, *attribute);
    if (type == KFD_IOCTL_SVM_ATTR_GRANULARITY)
      common = own < common ? own : common;
    else if (type >= KFD_IOCTL_SVM_ATTR_SET_FLAGS)
      common &= own;
    else if (own != common)
      common = is_access(type) ? KFD_IOCTL_SVM_ATTR_NO_ACCESS : KFD_IOCTL_SVM_LOCATION_UNDEFINED;
  }
  *(is_access(type) ? &attribute->type : &attribute->value) = common;
}

int svm_attributes(struct kfd_ioctl_svm_args *arguments) {
  uint64_t start = arguments->start_addr, end = start + arguments->size;
  for (int i = 0; i < machine.gpu_count; i++)
    if (!machine.gpus[i].svm)
      return EPERM;
  if (!start || end <= start || start % PAGE || end % PAGE)
    return EINVAL;
  for (uint32_t i = 0; i < arguments->nattr; i++)
    if (arguments->attrs[i].type > KFD_IOCTL_SVM_ATTR_GRANULARITY ||
        (is_access(arguments->attrs[i].type) && !gpu_with_id(arguments->attrs[i].value)))
      return EINVAL;
  struct gfx_span span;
  if (!memory_host_span(start, GFX_READ, &span) || end > span.base + span.size)
    return EFAULT;

  for (uint32_t i = 0; i < arguments->nattr; i++)
    if (arguments->op == KFD_IOCTL_SVM_OP_GET_ATTR) {
      get_common(range_at(start), end, &arguments->attrs[i]);
    } else {
      struct range *range = split_at(start);
      for (const struct range *after = split_at(end); range != after; range = range->next)
        set(range, arguments->attrs[i]);
    }
  return 0;
}

static bool allows(const struct range *range, const struct gpu *gpu, enum gfx_access access) {
  return access_of(range, gpu) != KFD_IOCTL_SVM_ATTR_NO_ACCESS &&
         !(access == GFX_WRITE && range->flags & KFD_IOCTL_SVM_FLAG_GPU_RO);
}

bool svm_translate(const struct gpu *gpu, uint64_t address, enum gfx_access access,
                   struct gfx_span *span) {
  if (!allows(range_at(address), gpu, access) || !memory_host_span(address, access, span))
    return false;
  uint64_t low = span->base, high = low + span->size;
  for (const struct range *range = &ranges; range && range->start < high; range = range->next)
    if (allows(range, gpu, access))
      continue;
    else if (range->start > address)
      high = range->start;
    else if (range->next && range->next->start > low)
      low = range->next->start;
  *span = (struct gfx_span){.base = low, .size = high - low, .bytes = (unsigned char *)low};
  return true;
}

void svm_forget(void) {
  for (struct range *range = ranges.next, *next; range; range = next) {
    next = range->next;
    free(range);
  }
  ranges = (struct range)UNTOUCHED;
}
