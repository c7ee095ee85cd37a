/* The simulated files: sysfs and the device nodes. Any thread may call, without the lock. */
#pragma once
#include <sys/stat.h>

#include "driver.h"

/* Entries never change or go away. */
struct entry {
  char *path;
  mode_t mode;
  int error;             /* Of opening it. */
  char *text;            /* A regular file's. */
  const struct gpu *gpu; /* A render node's. */
};

/* topology.c */

/* Returns all entries, which the first call builds. The last has no path. */
const struct entry *tree_entries(void);

/* files.c */

/* Whether the path is one for the simulator to answer. If so, `entry` is null when there is no such
 * file, and errno says so. */
bool tree_claims(int directory, const char *path, const struct entry **entry);
/* Returns null for a descriptor that is not simulated. */
const struct entry *tree_entry_of(int file);
int tree_open(const struct entry *entry_or_null, int flags);

/* Returns the definition of `name` that this library's own hides. */
void *next_definition(const char *name, void *_Atomic *cache);
#define NEXT(function)                                            \
  __extension__({                                                 \
    static void *_Atomic cache_;                                  \
    (__typeof__(&(function)))next_definition(#function, &cache_); \
  })

/* On 64-bit Linux the large-file functions and structures are the plain ones under other names. */
#define ALSO_NAMED(name, function) \
  __asm__(".globl " #name "\n.type " #name ", %function\n.set " #name ", " #function)
