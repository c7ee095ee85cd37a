/* Declares the simulated files: sysfs and the device nodes. Any thread may call these functions,
 * without the lock. */
#pragma once
#include <sys/stat.h>

#include "driver.h"

/* Entries never change or go away. */
struct entry {
  char *path;
  mode_t mode;
  int error;             /* The errno for opening it. */
  char *text;            /* The contents of a regular file. */
  const struct gpu *gpu; /* The GPU of a render node. */
};

/* topology.c */

/* Returns all entries, which the first call builds. The last has no path. */
const struct entry *tree_entries(void);

/* files.c */

/* Returns whether the simulator handles this path. If it does and there is no such file, `entry` is
 * null and errno says why. */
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
