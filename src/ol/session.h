/* A session lasts from a first olInit to the olShutDown that matches it. Any thread may call. */
#pragma once
#include <stdatomic.h>

#include "base/error.h"
#include "offload/OffloadAPI.h"

extern _Atomic uint64_t lt_ol_session_number;

/* Returns the current session's number. Numbers are never reused, and this one does not change
 * between lt_ol_enter and lt_ol_leave. */
static inline uint64_t lt_ol_session(void) {
  return atomic_load_explicit(&lt_ol_session_number, memory_order_relaxed);
}

/* Returns the owner that a session's allocations and pinned ranges are tagged with. It is not the
 * address of any object. */
static inline const void *lt_ol_owner(uint64_t session) { return (const void *)~session; }

/* These bracket a call, so that the last olShutDown can wait for it. They take no lock. Entering
 * fails outside a session and in a host function, and the caller must then not leave. `function`
 * and `where` (which may be null) are for messages and diagnostics. */
lt_status lt_ol_enter(const char *function, const ol_code_location_t *where);
void lt_ol_leave(void);

/* Enters again after leaving for a callback of the application's, which may itself start and end
 * sessions. The rest of the call must use nothing that a session owns. */
void lt_ol_reenter(void);

/* The caller brackets the next two with lt_call_begin and lt_call_end. */

/* Implements olInit by adding a user. Blocks only while another thread is ending a session. */
lt_status lt_ol_session_retain(void);

/* Removes a user. If it was the last, this refuses new calls, waits for those in progress, and
 * calls `finish` before another session can begin. Sets *ended to the session that it ended, or to
 * 0. */
lt_status lt_ol_session_release(void (*finish)(uint64_t session), uint64_t *ended);
