/* Crews: a fibre with a guarded stack for each work item of a group. They are costly to make, so
 * they are kept and lent out. Any thread may call. */
#pragma once
#include "backends/cpu/fibre.h"
#include "base/error.h"

#define LT_ITEM_STACK (256 * LT_KIB)

/* The borrower may use all but `fibre` as it likes. */
struct lt_member {
  struct lt_fibre fibre;
  struct lt_member *next, *previous;
  void *task;
  uint32_t item[3];
};

struct lt_crew {
  struct lt_crew *next_idle;
  char *stacks;
  size_t size;
  struct lt_member members[];
};

/* Gives a crew of at least `least`. A new fibre starts in `function`, which must be the same in
 * every call, and a used one goes on where it stopped. May wait until another thread gives one
 * back, so a thread must not hold two. */
lt_status lt_crew_borrow(size_t least, void (*function)(struct lt_fibre *), struct lt_crew **out);
void lt_crew_give_back(struct lt_crew *crew);
