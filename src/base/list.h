/* A circular, doubly linked list whose links are embedded in its members. It is not thread-safe. */
#pragma once
#include "base/base.h"

struct lt_list {
  struct lt_list *next, *previous;
};

#define LT_LIST_INIT(list) {&(list), &(list)}

/* The loop must end if its body removes `link`. */
#define LT_LIST_EACH(link, list) \
  for (struct lt_list * (link) = (list)->next; (link) != (list); (link) = (link)->next)

static inline void lt_list_init(struct lt_list *list) { list->next = list->previous = list; }
static inline bool lt_list_is_empty(const struct lt_list *list) { return list->next == list; }

/* Inserts `link` before `list`, which is at the end if `list` is the head. */
static inline void lt_list_append(struct lt_list *list, struct lt_list *link) {
  *link = (struct lt_list){list, list->previous};
  list->previous->next = link;
  list->previous = link;
}

/* Leaves the link as an empty list, so removing it again is harmless. */
static inline void lt_list_remove(struct lt_list *link) {
  link->previous->next = link->next;
  link->next->previous = link->previous;
  lt_list_init(link);
}
