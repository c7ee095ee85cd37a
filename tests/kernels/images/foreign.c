/* Defines CPU kernels from the ABI alone, as another compiler would, and some invalid descriptors.
 */
#include <lighter/kernel/cpu_abi.h>
#include <stddef.h>
#include <string.h>

/* Compilers that cannot read the header go by the offsets in docs/kernels.md. */
#define AT(field, offset) _Static_assert(offsetof(struct lk_cpu_work, field) == (offset), #field)
AT(group_memory, 8);
AT(barrier, 16);
AT(groups, 24);
AT(items, 36);
AT(group, 48);
AT(group_count, 60);
AT(from, 68);
AT(to, 80);

#define KERNEL(name, ...)                                \
  const uint32_t lk_descriptor_##name[] = {__VA_ARGS__}; \
  void name(const struct lk_cpu_work *work)

/* Takes a byte and a pointer, and adds the byte to a cell for each item of a line. */
KERNEL(by_hand, 1, 48, 1000, 2, 0, 1, 8, 8) {
  uint8_t term = *(const uint8_t *)work->arguments;
  uint32_t *out;
  memcpy((void *)&out, (const char *)work->arguments + 8, sizeof out);
  for (uint32_t group = work->group[0]; group < work->group[0] + work->group_count[0]; group++)
    for (uint32_t item = work->from[0]; item < work->to[0]; item++)
      out[group * work->items[0] + item] += term;
}

#define BROKEN(...) \
  KERNEL(__VA_ARGS__) { (void)work; }

BROKEN(from_the_future, 2)
BROKEN(cut_short, 1, 1024, 0, 2, 0, 4)
BROKEN(endless, 1, 1024, 0, UINT32_MAX)
BROKEN(no_items, 1, 0, 0, 0)
BROKEN(too_many_items, 1, 1025, 0, 0)
BROKEN(too_much_memory, 1, 1024, UINT32_MAX, 0)
BROKEN(overlapping, 1, 1024, 0, 2, 0, 8, 4, 4)

uint32_t lk_descriptor_blank[4];
void blank(void) {}

void plain(uint32_t *calls) { ++*calls; }
