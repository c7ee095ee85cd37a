/* A reference model of OpenMP's mapping rules for one array of words, which random_maps.c compares
 * with the runtime. It is written to be clear rather than fast. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* The first few words are pointers. */
enum { WORDS = 17000, POINTERS = 4, MAX_MAPPINGS = 16, MAX_ITEMS = 4 };

/* A word whose value the rules leave open. */
#define UNKNOWN UINT64_C(0xfeedfacecafebeef)

struct item {
  int begin, end;
  int64_t type;
};

struct mapping {
  int begin, end; /* equal in a free slot */
  int references, holds;
  bool is_new;
};

/* Mappings never overlap, so one array can hold all of their contents. */
struct model {
  uint64_t host[WORDS], device[WORDS];
  bool is_attached[POINTERS];
  struct mapping mappings[MAX_MAPPINGS];
};

struct mapping *model_find(struct model *model, int word);

/* Whether a conforming program could add `item` to a construct that already has `others`. */
bool model_allows(struct model *model, struct item item, const struct item *others, int count);

void model_enter(struct model *model, const struct item *items, int count);
void model_exit(struct model *model, const struct item *items, int count);
void model_update(struct model *model, const struct item *items, int count);
