/* Finishes the work that is still queued when the process exits. Any thread may call. */
#pragma once
#include "base/error.h"

/* Call this before creating a queue, with no lock held. */
lt_status lt_ol_exit_prepare(void);
