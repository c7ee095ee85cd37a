/* This header defines the binary interface between the runtime and a kernel for the CPU device.
 * kernel.h implements it for C, and other compilers can target it too. docs/kernels.md has the
 * rules. */
#ifndef LIGHTER_KERNEL_CPU_ABI_H
#define LIGHTER_KERNEL_CPU_ABI_H
#include <stdint.h>

#define LK_CPU_ABI_VERSION 1

/* A kernel NAME consists of two dynamic symbols. NAME itself is an lk_cpu_entry. This prefix
 * followed by NAME is an object that holds an lk_cpu_descriptor, and then an lk_cpu_parameter for
 * each parameter. */
#define LK_CPU_DESCRIPTOR_PREFIX "lk_descriptor_"

struct lk_cpu_descriptor {
  uint32_t version;             /* comes first in every version */
  uint32_t max_group_size;      /* 1 to 1024 */
  uint32_t static_group_memory; /* bytes that count against the device's limit */
  uint32_t parameter_count;
};

/* The position of one parameter in the arguments, in bytes. Parameters are in order, and do not
 * overlap. */
struct lk_cpu_parameter {
  uint32_t offset, size;
};

/* One request to a kernel's entry. It asks for the items with `from` <= local id < `to`, in a
 * rectangle of groups that starts at `group` and is `group_count` long in x and y. No range is
 * empty, and a request for several groups covers all their items. The runtime owns the struct, and
 * leaves it unchanged until the entry returns. */
struct lk_cpu_work {
  const void *arguments; /* not aligned */
  void *group_memory;    /* the dynamic part, aligned to 64 bytes */

  /* Waits at a barrier. `item` is x + items[0] * (y + items[1] * z) for the caller's local id. The
   * first call in a group hands the group's later items to the runtime, which calls the entry again
   * for each of them, on this thread. So once an item that has called this ends, the entry must
   * return. */
  void (*barrier)(const struct lk_cpu_work *work, uint32_t group_x, uint32_t group_y,
                  uint32_t item);

  uint32_t groups[3], items[3]; /* the shape of the launch */
  uint32_t group[3], group_count[2];
  uint32_t from[3], to[3];
};

/* A kernel that can reach a barrier must run the groups one after another, and must order both the
 * groups and each group's items with x varying fastest and z slowest. Any other kernel may choose
 * its order. */
typedef void lk_cpu_entry(const struct lk_cpu_work *work);

#endif
