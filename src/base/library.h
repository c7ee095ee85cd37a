/* Opens the shared libraries that Lighter loads on demand, such as drivers. Any thread may call.
 * The call blocks and takes the loader's lock, so the caller should hold no lock that a constructor
 * could need. */
#pragma once
#include "base/error.h"

/* Works like dlopen, but skips with a warning each file that lt_trust_check refuses. Fails with
 * LT_ERR_NOT_FOUND if no other can be opened. The library is never unloaded. */
LT_API lt_status lt_library_open(const char *soname, void **out);
