/* Messages for people. The lower layers only hand them over: a front end decides where they go. */
#pragma once
#include "base/base.h"

enum lt_log_level { LT_LOG_OFF, LT_LOG_ERROR, LT_LOG_WARN, LT_LOG_INFO, LT_LOG_DEBUG };

/* Called on any thread, and sometimes in the middle of starting a device, so it must not call the
 * runtime. `message` has no final newline and lasts for the call. */
typedef void (*lt_log_sink)(enum lt_log_level level, const char *message);

/* Until a front end sets a sink, messages are dropped. */
LT_API void lt_log_set_sink(lt_log_sink sink);
lt_log_sink lt_log_get_sink(void);

/* Sets the sink that writes to standard error, unless there is one already. */
LT_API void lt_log_default_to_stderr(void);
LT_API void lt_log_to_stderr(enum lt_log_level level, const char *message);

/* Passes the message on if LIGHTER_LOG admits its level. */
LT_API LT_COLD LT_PRINTF(2, 3) void lt_log(enum lt_log_level level, const char *format, ...);
