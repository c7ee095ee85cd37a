/* Finds host pointers that reach a kernel unmapped. That is a mistake only if the kernel goes
 * through them: a GPU then faults, and on the CPU device a rehearsal tells. */
#pragma once
#include "diagnostics/check/shadow.h"

enum { LT_MOST_STRAYS = 32, LT_SAMPLE_BYTES = 8 };

struct lt_strays {
  size_t count;
  struct lt_stray {
    const struct lt_map_item *item;
    char *value;
    char *home;    /* for a pointer inside the item, its address on the device; or else null */
    size_t offset; /* of that one, in the item */
    enum { LT_UNTRIED, LT_UNUSED, LT_USED } verdict;
    bool has_sample;
    char sample[LT_SAMPLE_BYTES]; /* what it pointed to before the kernel ran */
  } list[LT_MOST_STRAYS];
};

/* The check's lock is not held for these two. *strays starts as zeros. */
void lt_pointers_before(const struct lt_construct *construct, struct lt_symbol *kernel,
                        bool arguments_by_address, const struct lt_launch *launch,
                        struct lt_strays *strays);
void lt_pointers_after(const struct lt_construct *construct, lt_status failure,
                       struct lt_strays *strays);

/* The lock is held, and the range has just come back. Pointers that a kernel made are its own. */
void lt_pointers_note_download(const struct lt_shadow *shadow, struct lt_range range);

/* rehearsal.c: runs a kernel of the CPU device in a forked child, where each stray leads to a
 * trap instead, and gives the verdicts. */
void lt_rehearse(const struct lt_construct *construct, struct lt_symbol *kernel,
                 bool arguments_by_address, const struct lt_launch *launch,
                 struct lt_strays *strays);
