/* Decides whether to run code that a search has found, such as a driver or a compiler, and tells
 * the user of each refusal. Any thread may call, and the calls may block. */
#pragma once
#include "base/error.h"

/* Accepts a file with an absolute path, as the system's loader does, unless every user can change
 * it. A relative path was not chosen with this working directory in mind, so it is refused also if
 * it leads to the working directory, or if a shared group can change it. A refusal is logged. */
lt_status lt_trust_check(const char *path);

/* Returns `folder`, the value of the environment variable, or null if that is null or is not an
 * absolute path. The last is logged as a refusal. */
LT_API const char *lt_trust_folder(const char *variable, const char *folder);

/* Logs a warning that `path` is passed over, unless that has been said, and returns the same words
 * as an LT_ERR_NOT_FOUND. `reason` and `remedy` must be constants. */
lt_status lt_trust_refuse(const char *path, const char *reason, const char *remedy);

/* The process's refusals so far, oldest first. They are never freed. */
struct lt_refusal {
  struct lt_refusal *_Atomic next;
  const char *reason, *remedy;
  char path[];
};
const struct lt_refusal *lt_trust_refusals(void);
